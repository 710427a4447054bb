"""No command destroys a file, and errors name their cause."""

from pathlib import Path

import onnx
from onnx import numpy_helper

from .harness.failure import expect, shorten_message
from .harness.graphs import count_ops, parse_model
from .harness.scenario import DATA_DIRECTORY, ScenarioGroup, make_random_array
from .harness.tool import EXIT_REJECTED, Tool

SCENARIOS = ScenarioGroup("files")


def save_with_external_data(directory: Path) -> Path:
    model = parse_model("g (float[N,64] x) => (float[N,64] y) { y = MatMul (x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(make_random_array(64, 64), "w"))
    onnx.save(model, directory / "model.onnx", save_as_external_data=True, location="model.onnx.data")
    return directory / "model.onnx"


@SCENARIOS.register
def test_report_never_replaces_a_model_file(tool: Tool, directory: Path) -> None:
    input_path = save_with_external_data(directory)
    weights = (directory / "model.onnx.data").read_bytes()
    for report_name in ("model.onnx.data", "./out.onnx", "out.onnx.data"):
        status = tool.try_run(input_path, directory / "out.onnx", "--report", f"{directory}/{report_name}").exit_status
        expect(status == EXIT_REJECTED, f"exit status {status} for --report {report_name}")
    expect((directory / "model.onnx.data").read_bytes() == weights, "the input's weights changed")


@SCENARIOS.register
def test_report_to_a_pipe_keeps_the_symlink(tool: Tool, directory: Path) -> None:
    (directory / "stderr").symlink_to("/proc/self/fd/2")
    process = tool.run(save_with_external_data(directory), directory / "out.onnx", "--report", directory / "stderr")
    expect((directory / "stderr").is_symlink(), "the symlink was replaced by a regular file")
    expect('"before"' in process.stderr, "the report did not reach the pipe")


@SCENARIOS.register
def test_image_is_named_in_the_error(tool: Tool, directory: Path) -> None:
    from PIL import Image

    for image_format in ("PNG", "JPEG"):
        Image.new("RGB", (8, 8)).save(directory / "in.onnx", image_format)
        stderr = tool.try_run(directory / "in.onnx", directory / "out.onnx").stderr
        expect("image" in stderr, f"for {image_format}: {shorten_message(stderr)}")


@SCENARIOS.register
def test_default_opset_of_onnx_is_optimized(tool: Tool, _: Path) -> None:
    model = parse_model(
        "g (float[N] x) => (float[N] y) { a = Identity (x) y = Relu (a) }", onnx.defs.onnx_opset_version()
    )
    model.ir_version = onnx.IR_VERSION
    expect(count_ops(tool.convert_and_validate(model, "--check"))["nodes"] == 1, "the Identity remains")


@SCENARIOS.register
def test_subgraph_of_unknown_op_keeps_value_info(tool: Tool, directory: Path) -> None:
    """ONNX Runtime 1.24 reads the type of an outer initializer from the value_info of GreedySearch's subgraph."""
    tool.run(DATA_DIRECTORY / "greedy_search.onnxtxt", directory / "out.onnx")
    (subgraph,) = (
        attribute.g
        for attribute in onnx.load(directory / "out.onnx").graph.node[0].attribute
        if attribute.HasField("g")
    )
    expect([value.name for value in subgraph.value_info] == ["embeddings"], "the subgraph lost its value_info")
