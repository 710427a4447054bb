"""Inferred shapes of the main graph against the shapes that ONNX Runtime produces."""

import re
from statistics import mean

import onnx

from .harness import oracle, report
from .harness.failure import CheckFailure
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model

MIN_RESOLVED_FRACTION = 0.97
ARITHMETIC = re.compile(r"[\w\s+\-*/%(),]+")


def load_without_shapes(model: Model) -> onnx.ModelProto:
    """Returns the model without value_info, and with an identifier as the name of every dynamic input dim."""
    proto, feed = onnx.load(model.get_path()), model.make_feeds()[0]
    del proto.graph.value_info[:]
    for index, value in enumerate(value for value in proto.graph.input if value.name in feed):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_value <= 0 and not dim.dim_param.isidentifier():
                dim.dim_param = f"in{index}_{axis}"
    return proto


def replace_outputs_with_shapes(graph: onnx.GraphProto) -> list[str]:
    """Makes the shape of each intermediate value an output, and returns the names of those values."""
    outputs = {value.name for value in graph.output}
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    names = [name for node in nodes for name in node.output if name and name not in outputs]
    del graph.output[:]
    for index, name in enumerate(names):
        graph.node.append(onnx.helper.make_node("Shape", [name], [f"accept.shape.{index}"]))
        graph.output.add(name=f"accept.shape.{index}")
    return names


def bind_input_dims(graph: onnx.GraphProto, feed: oracle.Feed) -> dict[str, int]:
    return {
        dim.dim_param: size
        for value in graph.input
        if value.name in feed
        for dim, size in zip(value.type.tensor_type.shape.dim, feed[value.name].shape, strict=False)
        if dim.dim_param
    }


def evaluate_dim(dim: onnx.TensorShapeProto.Dimension, input_dims: dict[str, int]) -> int | None:
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    if not ARITHMETIC.fullmatch(dim.dim_param):
        return None
    try:
        return eval(dim.dim_param, {"__builtins__": {}, "min": min, "max": max}, input_dims)
    except (NameError, SyntaxError):
        return None


def check_shapes(suite: Suite, tool: Tool) -> bool:
    fractions = []

    def check_model(model: Model) -> str:
        proto, feeds = load_without_shapes(model), model.make_feeds()
        value_info = tool.convert_model(proto, "--passes", "infer-shapes").graph.value_info
        inferred_types = {value.name: value.type.tensor_type for value in value_info}
        names = replace_outputs_with_shapes(proto.graph)
        resolved_count = total_count = 0
        for feed, shapes in zip(feeds, oracle.run_model(proto, feeds), strict=True):
            input_dims = bind_input_dims(proto.graph, feed)
            for name, shape in zip(names, shapes, strict=True):
                total_count += len(shape)
                if name not in inferred_types or not inferred_types[name].HasField("shape"):
                    continue
                dims = [evaluate_dim(dim, input_dims) for dim in inferred_types[name].shape.dim]
                if len(dims) != len(shape) or any(
                    dim not in (None, size) for dim, size in zip(dims, shape, strict=True)
                ):
                    raise CheckFailure(f"{name}: inferred {dims}, actual {shape.tolist()}")
                resolved_count += sum(dim is not None for dim in dims)
        if model.name not in suite.definitions["DATA_DEPENDENT"]:
            fractions.append(resolved_count / total_count)
        return f"{resolved_count} of {total_count} dims"

    results = report.check_items(suite.get_models(), check_model)
    fraction = mean(fractions) if fractions else 0
    print(f"shapes: none wrong on {results}; {fraction:.1%} of dims resolved (target {MIN_RESOLVED_FRACTION:.0%})")
    return results.all_passed and fraction >= MIN_RESOLVED_FRACTION
