"""Creating and traversing ONNX graphs."""

from collections import Counter
from collections.abc import Iterator

import onnx

STANDARD_DOMAINS = {"", "ai.onnx"}


def parse_model(body: str, opset: int = 18, ir_version: int = 10) -> onnx.ModelProto:
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["" : {opset}]> {body}')


def iterate_nodes(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    """Yields every node except Constants, including those of subgraphs and called functions."""
    functions = {(function.domain, function.name): function for function in model.functions}

    def visit_nodes(nodes):
        for node in nodes:
            if function := functions.get((node.domain, node.op_type)):
                yield from visit_nodes(function.node)
            elif node.op_type != "Constant":
                yield node
                for attribute in node.attribute:
                    for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                        yield from visit_nodes(graph.node)

    return visit_nodes(model.graph.node)


def list_graphs(model: onnx.ModelProto) -> list[onnx.GraphProto]:
    attributes = (attribute for node in iterate_nodes(model) for attribute in node.attribute)
    return [model.graph, *(attribute.g for attribute in attributes if attribute.HasField("g"))]


def count_ops(model: onnx.ModelProto) -> Counter:
    """Returns the count of each op type, their sum as `nodes`, and the serialized size as `bytes`."""
    counts = Counter(node.op_type for node in iterate_nodes(model))
    return counts + Counter(nodes=counts.total(), bytes=model.ByteSize())


def has_only_standard_ops(model: onnx.ModelProto) -> bool:
    return all(node.domain in STANDARD_DOMAINS for node in iterate_nodes(model))


def get_required_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Returns the inputs that have no initializer."""
    initializers = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in initializers]


def make_chain_model(nodes: list, initializers: list, shape: list, output_name: str) -> onnx.ModelProto:
    """Returns a model whose input `v0` and output `output_name` are float tensors of `shape`."""
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in ("v0", output_name))
    graph = onnx.helper.make_graph(nodes, "g", [x], [y], initializers)
    return onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 18)])
