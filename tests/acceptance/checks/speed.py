"""Whole-process time and memory beside a peer: WebAssembly against WebAssembly, native against native."""

from pathlib import Path
from statistics import median

import onnx

from .harness import report, tensors
from .harness.failure import CheckFailure, expect
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model

# The peer and the required speedup over it, by whether the tool is the WebAssembly build.
OPTIMIZER_TARGETS = {True: ("peer:onnxsim", 20.0), False: ("peer:ort", 5.0)}
EXECUTOR_TARGETS = {True: ("peer:ort-web", 2.5), False: ("peer:ort", 1.6)}
# Every model must reach this fraction of the required speedup.
MIN_TARGET_FRACTION = 0.25


def report_speedups(
    check_name: str, peer: str, target: float, speedups: list[float], results: report.Results, detail: str
) -> bool:
    mean, worst = report.compute_geometric_mean(speedups), min(speedups, default=0)
    print(f"{check_name}: {mean:.2f}x {peer} (target {target}), worst model {worst:.2f}x, {detail}; ran {results}")
    return results.all_passed and mean >= target and worst >= target * MIN_TARGET_FRACTION


def check_optimizer_speed(suite: Suite, tool: Tool) -> bool:
    (peer, target), speedups, memory_ratios = OPTIMIZER_TARGETS[tool.is_wasm], [], []

    def check_model(model: Model) -> str:
        with create_temporary_directory() as directory:
            runs = [tool.run(model.get_path(), directory / f"out{index}.onnx") for index in range(3)]
            seconds, peak_mb = median(run.seconds for run in runs), runs[0].peak_mb
            try:
                peer_run = Tool(peer).run(model.get_path(), directory / "peer.onnx")
            except CheckFailure:
                return f"{seconds:.2f} s; the peer fails"
        speedups.append(peer_run.seconds / seconds)
        memory_ratios.append(peak_mb / peer_run.peak_mb)
        return f"{seconds:.2f} s, {peak_mb:.0f} MB; peer {peer_run.seconds:.2f} s, {peer_run.peak_mb:.0f} MB"

    results = report.check_items(suite.get_models(), check_model)
    detail = f"memory {report.compute_geometric_mean(memory_ratios):.2f} of the peer's"
    return report_speedups("speed", peer, target, speedups, results, detail)


def measure_runs(tool: Tool, model_path: Path, directory: Path) -> tuple[float, float]:
    """Returns the seconds to the first result, and the seconds of each later run."""

    def measure_process(repeat_count: int) -> float:
        options = "--inputs", directory, "--outputs", directory, "--threads", 1, "--repeat", repeat_count
        return tool.run("run", model_path, *options).seconds

    first_seconds, repeat_count = min(measure_process(1), measure_process(1)), 4
    while (extra_seconds := measure_process(repeat_count + 1) - first_seconds) < max(2.0, first_seconds):
        repeat_count = int(repeat_count * min(20, max(2, 3 / max(extra_seconds, 0.01))))
        expect(repeat_count <= 1e7, "--repeat adds no time")
    return first_seconds, extra_seconds / repeat_count


def check_executor_speed(suite: Suite, tool: Tool) -> bool:
    (peer, target), speedups, first_speedups = EXECUTOR_TARGETS[tool.is_wasm], [], []

    def check_model(model: Model) -> str:
        feed = model.make_feeds()[-1]
        with create_temporary_directory() as directory:
            tensors.write_inputs(onnx.load(model.get_path()).graph, feed, directory)
            tensors.write_raw_inputs(feed, directory)
            first_seconds, seconds = measure_runs(tool, model.get_path(), directory)
            try:
                peer_first_seconds, peer_seconds = measure_runs(Tool(peer), model.get_path(), directory)
            except CheckFailure:
                return f"{seconds * 1e3:.2f} ms; the peer fails"
        first_speedups.append(peer_first_seconds / first_seconds)
        speedups.append(peer_seconds / seconds)
        return (
            f"{seconds * 1e3:.2f} ms, first result {first_seconds:.2f} s; "
            f"peer {peer_seconds * 1e3:.2f} ms, {peer_first_seconds:.2f} s"
        )

    results = report.check_items(suite.get_models(), check_model)
    detail = f"first result {report.compute_geometric_mean(first_speedups):.2f}x"
    return report_speedups("executor-speed", peer, target, speedups, results, detail)
