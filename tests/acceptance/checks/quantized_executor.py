"""The executor on models that ONNX Runtime quantized: agreement and single-thread speed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from .harness import oracle, report, tensors
from .harness.failure import CheckFailure
from .harness.metrics import get_latency_feed, measure_latencies
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool
from .models.trained import TrainedModel
from .peers.trained import get_peer_result

SPEED_RATIO = 1.0
WORST_SPEED_RATIO = 0.5


@dataclass
class QuantizedModel:
    name: str
    source: TrainedModel
    path: Path


def check_quantized_executor(suite: Suite, tool: Tool) -> bool:
    ratios = []

    def check_model(model: QuantizedModel) -> str:
        graph, feed = onnx.load(model.path).graph, get_latency_feed(model.source)
        (peer_seconds,) = measure_latencies([model.path], feed)
        with create_temporary_directory() as directory:
            tensors.write_inputs(graph, feed, directory)
            repeat_count = max(3, int(2 / peer_seconds))
            first, repeated = (
                tool.run(
                    "run", model.path, "--inputs", directory, "--outputs", directory, "--threads", 1, "--repeat", count
                ).seconds
                for count in (1, repeat_count + 1)
            )
            actual = tensors.read_values(graph.output[:1], directory, "output")[0]
        # Rounding differences grow through quantized layers, so the bound is the quantization error itself.
        expected, unquantized = (oracle.run_model(path, [feed])[0][0] for path in (model.path, model.source.get_path()))
        if not np.linalg.norm(actual - expected) <= np.linalg.norm(unquantized - expected):
            raise CheckFailure("the output is farther from ONNX Runtime's than the float32 model's is")
        seconds = max(repeated - first, 1e-3) / repeat_count
        ratios.append(peer_seconds / seconds)
        return f"{seconds * 1e3:.1f} ms; ONNX Runtime {peer_seconds * 1e3:.1f} ms"

    quantized = [
        QuantizedModel(f"{model.name} {peer}", model, path)
        for model in suite.get_trained_models()
        for peer in (
            ("int8-static-minmax",) if model.architecture == "cnn" else ("int8-dynamic-per-channel", "int4-rtn")
        )
        if (path := get_peer_result(model, peer))
    ]
    results = report.check_items(quantized, check_model)
    mean, worst = report.compute_geometric_mean(ratios), min(ratios, default=0)
    print(
        f"quantized-executor: {results} agree; {mean:.2f}x ONNX Runtime (target {SPEED_RATIO}), "
        f"worst model {worst:.2f}x (target {WORST_SPEED_RATIO})"
    )
    return results.all_passed and mean >= SPEED_RATIO and worst >= WORST_SPEED_RATIO
