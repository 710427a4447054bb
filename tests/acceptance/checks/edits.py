"""The options that edit a model's interface, downgrade its opset or select a TFLite signature."""

from pathlib import Path

import numpy as np
import onnx

from .harness import oracle
from .harness.failure import expect
from .harness.graphs import count_ops, parse_model
from .harness.scenario import DATA_DIRECTORY, ScenarioGroup, make_random_array
from .harness.tool import EXIT_REJECTED, Tool

SCENARIOS = ScenarioGroup("edits")


@SCENARIOS.register
def test_dynamic_batch(tool: Tool, _: Path) -> None:
    for target_shape in ("1, 8", "1, -1"):
        model = parse_model(f"""g (float[1,2,2,2] x) => (float[1,2,8] y)
            <int64[2] flat = {{{target_shape}}}, int64[3] rows = {{1, 1, 8}},
             float[1,1,8] token = {{1, 2, 3, 4, 5, 6, 7, 8}}>
            {{ a = Reshape (x, flat) b = Softmax (a) c = Reshape (b, rows) y = Concat <axis = 1> (token, c) }}""")
        x = make_random_array(3, 2, 2, 2)
        expected = np.concatenate(
            [outputs[0] for outputs in oracle.run_model(model, [{"x": sample[None]} for sample in x])]
        )
        result = tool.convert_and_validate(model, "--input-shape", "x:batch,2,2,2", "--check")
        oracle.require_close(expected, oracle.run_model(result, [{"x": x}])[0][0], 1e-4)


@SCENARIOS.register
def test_dim_by_name(tool: Tool, _: Path) -> None:
    model = parse_model(
        "g (float[N,T] a, float[N,T] b) => (float[N,T] y) { s = Shape (b) p = Mul (a, b) y = Reshape (p, s) }"
    )
    result = tool.convert_and_validate(model, "--dim", "N=1", "--dim", "T=4")
    shapes = [
        [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in (*result.graph.input, *result.graph.output)
    ]
    expect(shapes == [[1, 4]] * 3 and count_ops(result)["nodes"] == 1, f"the shapes are {shapes}")


@SCENARIOS.register
def test_rename_and_retype(tool: Tool, _: Path) -> None:
    model = parse_model(
        'g (int64[N] "ids:0") => (float[N] y) <float[3] table = {5, 6, 7}> { y = Gather (table, "ids:0") }'
    )
    result = tool.convert_and_validate(
        model, "--rename", "ids:0=tokens", "--rename", "y=scores", "--input-type", "ids:0=int32", "--check"
    )
    oracle.require_close(np.float32([7, 5]), oracle.run_model(result, [{"tokens": np.int32([2, 0])}])[0][0], 0)
    expect(
        result.graph.output[0].name == "scores" and count_ops(result)["nodes"] == 1,
        "expected one Gather that gives scores",
    )


@SCENARIOS.register
def test_input_value_and_frozen_initializers(tool: Tool, _: Path) -> None:
    model = parse_model("""g (float[N] x, bool flag, float k) => (float[N] y) <float k = {1}> { scaled = Mul (x, k)
        y = If (flag) <then_branch = t () => (float[N] a) { a = Sin (scaled) },
                       else_branch = e () => (float[N] b) { b = Cos (scaled) }> }""")
    result = tool.convert_and_validate(model, "--input-value", "flag=true", "--freeze-initializers", "--check")
    expect([value.name for value in result.graph.input] == ["x"], "expected x as the only input")
    expect([node.op_type for node in result.graph.node] == ["Sin"], "expected one Sin")


@SCENARIOS.register
def test_float16_to_float32(tool: Tool, _: Path) -> None:
    model = parse_model(
        "g (float16[N,2] x) => (float16[N,2] y) <float16[2,2] w = {15360, 0, 0, 16384}> { y = MatMul (x, w) }"
    )
    result = tool.convert_and_validate(model, "--precision", "fp32", "--precision-io")
    oracle.require_close(np.float32([[1, 4]]), oracle.run_model(result, [{"x": np.float32([[1, 2]])}])[0][0], 0)
    expect(count_ops(result)["nodes"] == 1, "expected one MatMul")


@SCENARIOS.register
def test_opset_downgrade(tool: Tool, _: Path) -> None:
    model = parse_model(
        """g (float[N,3,4] x) => (float[N,1,2] y) <float[4] scale = {1, 2, 3, 4}, int64[1] axes = {1}> {
        a = LayerNormalization (x, scale) b = Gelu (a) c = HardSwish (b) d = Softmax <axis = 1> (c)
        e = ReduceMax (d, axes) f, h = Split <axis = 2, num_outputs = 2> (e) y = Sub (f, h) }""",
        opset=21,
    )
    feeds = [{"x": make_random_array(2, 3, 4)}]
    for opset in (17, 13, 11):
        result = tool.convert_and_validate(model, "--opset", opset, "--check")
        expect([entry.version for entry in result.opset_import] == [opset], f"the result is not at opset {opset}")
        oracle.require_close(oracle.run_model(model, feeds), oracle.run_model(result, feeds), 1e-4, 1e-5)


@SCENARIOS.register
def test_tflite_signatures_and_extraction(tool: Tool, directory: Path) -> None:
    output_path = directory / "out.onnx"
    process = tool.try_run(DATA_DIRECTORY / "two_signatures.tflite", output_path)
    expect(
        process.exit_status == EXIT_REJECTED and "encode" in process.stderr and "decode" in process.stderr,
        "a file with two signatures must be rejected, naming both, unless --signature selects one",
    )
    results = []
    for signature in ("encode", "decode"):
        tool.run(DATA_DIRECTORY / "two_signatures.tflite", output_path, "--signature", signature)
        results.append(onnx.load(output_path).graph)
    expect([value.name for value in results[0].input] == ["args_0"], "--signature must use the signature's input names")
    expect(results[0] != results[1], "both signatures give the same graph")
    tool.run(DATA_DIRECTORY / "unsupported_tail.tflite", output_path, "--outputs", "features")
