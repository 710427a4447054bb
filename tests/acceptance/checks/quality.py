"""Real models: the result is equivalent, has no more nodes than any peer's, and is no slower."""

import filecmp
import json
import time
from statistics import median

import onnx

from .harness import oracle, report, tensors
from .harness.failure import CheckFailure, expect
from .harness.graphs import count_ops, has_only_standard_ops, list_graphs
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model

BASELINE_PEERS = ("onnxsim", "onnxsim-python", "onnxslim", "onnxscript", "ort")
# Long enough that a busy machine does not turn a slow peer into a failed one, which would weaken the baseline.
BASELINE_TIMEOUT_S = 3600
MAX_NODE_RATIO = 0.85
MAX_MEAN_LATENCY_RATIO = 0.90
MAX_LATENCY_RATIO = 1.05
MAX_SIZE_RATIO = 1.01


def convert_and_compare(
    model: Model, tool: Tool, *options: object, feeds: list | None = None, result_feeds: list | None = None
) -> onnx.ModelProto:
    """Returns the result, which must be valid and compute from `result_feeds` what `model` does from `feeds`."""
    feeds = feeds or model.make_feeds()
    result = tool.convert_and_validate(model.get_path(), *options)
    expected, actual = oracle.run_model(model.get_path(), feeds), oracle.run_model(result, result_feeds or feeds)
    oracle.require_close(expected, actual, **model.get_tolerances())
    return result


def get_size_without_value_info(model: onnx.ModelProto) -> int:
    return model.ByteSize() - sum(value.ByteSize() for graph in list_graphs(model) for value in graph.value_info)


def summarize_counts(model: onnx.ModelProto) -> dict[str, int]:
    counts = count_ops(model)
    return {key: counts[key] for key in ("nodes", "Transpose", "Cast")}


def optimize_and_count(model: Model, tool: Tool) -> dict[str, int]:
    result, original = convert_and_compare(model, tool), onnx.load(model.get_path())
    oracle.require_same_interface(original, result)
    oracle.require_same_opsets(original, result)
    if get_size_without_value_info(result) > get_size_without_value_info(original) * MAX_SIZE_RATIO + 4096:
        raise CheckFailure(f"the file grew from {original.ByteSize()} to {result.ByteSize()} bytes")
    return summarize_counts(result)


def check_valid(suite: Suite, tool: Tool) -> bool:
    return report.run_check("valid", suite.get_models(), lambda model: json.dumps(optimize_and_count(model, tool)))


def check_identical(suite: Suite, _: Tool) -> bool:
    def check_model(model: Model) -> None:
        with create_temporary_directory() as directory:
            for build in ("native", "wasm"):
                Tool(build).run(model.get_path(), directory / f"{build}.onnx")
            is_identical = filecmp.cmp(directory / "native.onnx", directory / "wasm.onnx", shallow=False)
        expect(is_identical, "the two builds wrote different bytes")

    return report.run_check("identical", suite.get_models(), check_model)


def check_quality(suite: Suite, tool: Tool) -> bool:
    baseline, ratios = suite.read_json("baseline.json"), []

    def check_model(model: Model) -> str:
        counts = optimize_and_count(model, tool)
        rows = [row for row in baseline[model.name].values() if "nodes" in row]
        best = {key: min(row[key] for row in rows) for key in counts}
        ratios.append(counts["nodes"] / best["nodes"])
        line = ", ".join(f"{key} {counts[key]} (best peer {best[key]})" for key in counts)
        expect(all(counts[key] <= best[key] for key in counts), line)
        return line

    results = report.check_items(suite.get_models(), check_model)
    ratio = report.compute_geometric_mean(ratios)
    print(
        f"quality: valid and at least as good as every peer on {results}; "
        f"nodes {ratio:.3f} of the best peer's (target {MAX_NODE_RATIO})"
    )
    return results.all_passed and ratio <= MAX_NODE_RATIO


def check_latency(suite: Suite, tool: Tool) -> bool:
    """Times ONNX Runtime, with its own optimizer enabled, alternately on the original and on the result."""
    ratios = []

    def check_model(model: Model) -> str:
        with create_temporary_directory() as directory:
            paths = model.get_path(), directory / "out.onnx"
            tool.run(*paths)
            sessions = [oracle.create_session(path, optimized=True) for path in paths]
        feed, round_ratios, deadline = model.make_feeds()[-1], [], time.perf_counter() + 3
        while len(round_ratios) < 15 or time.perf_counter() < deadline:
            seconds = []
            for session in sessions:
                start = time.perf_counter()
                session.run(None, feed)
                seconds.append(time.perf_counter() - start)
            round_ratios.append(seconds[1] / seconds[0])
        ratios.append(median(round_ratios))
        line = f"{ratios[-1]:.2f} of the original's time"
        expect(ratios[-1] <= MAX_LATENCY_RATIO, line)
        return line

    results = report.check_items(suite.get_models(), check_model)
    ratio = report.compute_geometric_mean(ratios)
    print(f"latency: no slower on {results}; {ratio:.3f} of the original's time (target {MAX_MEAN_LATENCY_RATIO})")
    return results.all_passed and ratio <= MAX_MEAN_LATENCY_RATIO


def check_parity(suite: Suite, tool: Tool) -> bool:
    def check_model(model: Model) -> None:
        graph, feeds = onnx.load(model.get_path()).graph, model.make_feeds()
        for feed, expected in zip(feeds, oracle.run_model(model.get_path(), feeds), strict=True):
            with create_temporary_directory() as directory:
                tensors.write_inputs(graph, feed, directory)
                tool.run("run", model.get_path(), "--inputs", directory, "--outputs", directory)
                actual = tensors.read_values(graph.output, directory, "output")
            oracle.require_close(expected, actual, **model.get_tolerances())

    return report.run_check("parity", suite.get_models(), check_model)


def record_baseline(suite: Suite, _: Tool) -> bool:
    """Rewrites the selected models' rows of baseline.json. A result that does not count is recorded as a failure."""
    path = suite.directory / "baseline.json"
    baseline = suite.read_json(path.name) if path.exists() else {}
    for model in suite.get_models():
        original = onnx.load(model.get_path())
        rows = baseline[model.name] = {"original": summarize_counts(original)}
        for peer in BASELINE_PEERS:
            try:
                result = convert_and_compare(model, Tool(f"peer:{peer}", BASELINE_TIMEOUT_S))
                expect(has_only_standard_ops(result) or not has_only_standard_ops(original), "adds non-standard ops")
                rows[peer] = summarize_counts(result)
            except CheckFailure as failure:
                print(f"{model.name}: {peer} failed: {failure}")
                rows[peer] = {"failed": str(failure).split(":")[0]}
        print(model.name, json.dumps(rows))
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(row)}" for name, row in baseline.items())
        path.write_text(f"{{\n{lines}\n}}\n")
    return True
