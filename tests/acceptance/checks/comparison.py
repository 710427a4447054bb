"""The `compare` command, with the inputs that it generates."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from .cases import get_headers
from .harness import report
from .harness.failure import expect
from .harness.graphs import list_graphs, parse_model
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import EXIT_DIFFERENT, EXIT_REJECTED, Tool
from .models.model import Model

ALL_NAN_GRAPH = "g (float[3] x) => (float[3] y) { z = Sub (x, x) y = Div (z, z) }"


def require_exit_status(tool: Tool, first: Path, second: Path, allowed: tuple[int, ...], description: str) -> None:
    exit_status = tool.try_run("compare", first, second).exit_status
    expect(exit_status in allowed, f"exit status {exit_status} for {description}")


def check_pairs(suite: Suite, tool: Tool) -> bool:
    """Each file contains two models that differ, separated by a line `# ---`."""

    def check_pair(path: Path) -> None:
        text = path.read_text()
        unchecked = (EXIT_REJECTED,) if get_headers(text, "may-be-unchecked") else ()
        with create_temporary_directory() as directory:
            first, second = directory / "a.onnxtxt", directory / "b.onnxtxt"
            for model_path, model_text in zip((first, second), text.split("# ---\n"), strict=True):
                model_path.write_text(model_text)
            require_exit_status(tool, first, second, (EXIT_DIFFERENT, *unchecked), "models that differ")
            require_exit_status(tool, first, first, (0, *unchecked), "a model and itself")

    return report.run_check("pairs", suite.find_files("pairs/*.onnxtxt"), check_pair, parallel=True)


def perturb_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    for graph in list_graphs(model):
        constants = [attribute.t for node in graph.node for attribute in node.attribute if attribute.HasField("t")]
        for weight in (*constants, *graph.initializer):
            if len(weight.dims) > 1 and (values := numpy_helper.to_array(weight)).dtype.kind == "f":
                weight.CopyFrom(numpy_helper.from_array(np.flip(values, 0) * values.dtype.type(0.75), weight.name))
    return model


def check_compare(suite: Suite, tool: Tool) -> bool:
    def check_model(model: Model) -> None:
        with create_temporary_directory() as directory:
            original, other = model.get_path(), directory / "other.onnx"
            tool.run(original, other)
            require_exit_status(tool, original, other, (0,), "the optimized model")
            onnx.save(perturb_weights(onnx.load(original)), other)
            require_exit_status(tool, original, other, (EXIT_DIFFERENT,), "other weights")
            onnx.save(parse_model(ALL_NAN_GRAPH, ir_version=9), other)
            require_exit_status(tool, other, other, (EXIT_REJECTED,), "outputs that are all NaN")

    return report.run_check("compare", suite.get_models("ROUNDING_SENSITIVE", "DATA_DEPENDENT"), check_model)
