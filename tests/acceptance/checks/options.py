"""Options beyond the default run: each preserves the results and has its documented effect."""

import numpy as np
import onnx

from .harness import oracle, report
from .harness.failure import CheckFailure, expect
from .harness.graphs import count_ops, parse_model
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model
from .quality import convert_and_compare

OPSET = 21
MAX_TRANSPOSES = 2
# Both compute |x|, in a type for which ONNX Runtime's CPU execution provider lacks a kernel.
ILLEGAL_GRAPHS = [
    "g (int16[3] x) => (int16[3] y) { a = Neg (x) y = Max (a, x) }",
    "g (int16[3] x) => (int16[3] y) { a = Neg (x) c = Less (a, x) y = Where (c, x, a) }",
]


def check_layout(suite: Suite, tool: Tool) -> bool:
    def check_model(model: Model) -> str:
        (name,) = model.input_generators[0]
        nchw_feeds = [{name: feed[name].transpose(0, 3, 1, 2).copy()} for feed in model.make_feeds()]
        default_result = convert_and_compare(model, tool)
        nchw_result = convert_and_compare(model, tool, "--input-layout", f"{name}:nchw", result_feeds=nchw_feeds)
        default_count, nchw_count = (count_ops(result)["Transpose"] for result in (default_result, nchw_result))
        line = f"{default_count} Transposes, {nchw_count} with --input-layout"
        expect(default_count <= MAX_TRANSPOSES and nchw_count == 0, line)
        return line

    models = [model for model in suite.get_models() if model.name.startswith("keras")]
    return report.run_check("layout", models, check_model)


def check_input_shape(suite: Suite, tool: Tool) -> bool:
    def check_model(model: Model) -> None:
        feed, options = model.make_feeds()[-1], []
        for name, array in feed.items():
            options += ["--input-shape", f"{name}:{','.join(map(str, array.shape))}"]
        shape_count = count_ops(convert_and_compare(model, tool, *options, feeds=[feed]))["Shape"]
        expect(shape_count == 0, f"{shape_count} Shape nodes remain")

    return report.run_check("input-shape", suite.get_models("DATA_DEPENDENT"), check_model)


def check_opset(suite: Suite, tool: Tool) -> bool:
    def check_model(model: Model) -> None:
        opsets = convert_and_compare(model, tool, "--opset", OPSET).opset_import
        expect(("", OPSET) in {(opset.domain, opset.version) for opset in opsets}, f"is not at opset {OPSET}")

    return report.run_check("opset", suite.get_models(), check_model)


def check_train(suite: Suite, tool: Tool) -> bool:
    def count_norms(model: onnx.ModelProto) -> int:
        return count_ops(model)["BatchNormalization"]

    def check_model(model: Model) -> None:
        expected, actual = map(count_norms, (onnx.load(model.get_path()), convert_and_compare(model, tool, "--train")))
        expect(actual == expected, f"{actual} BatchNormalization nodes remain, expected {expected}")

    models = [model for model in suite.get_models() if count_norms(onnx.load(model.get_path()))]
    return report.run_check("train", models, check_model)


def check_target(_: Suite, tool: Tool) -> bool:
    x = np.array([-300, 0, 7], "i2")
    try:
        for graph in ILLEGAL_GRAPHS:
            result = tool.convert_model(parse_model(graph, ir_version=9), "--target", "ort-cpu")
            oracle.require_close([[np.abs(x)]], oracle.run_model(result, [{"x": x}]), 0)
    except CheckFailure as failure:
        print(f"target: {failure}")
        return False
    print("target: the results load and are correct")
    return True
