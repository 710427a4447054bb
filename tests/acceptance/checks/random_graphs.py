"""Seeded random graphs, judged by ONNX Runtime: as generated, in float16, and with one name for all dynamic axes."""

import multiprocessing
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from .harness import oracle, report
from .harness.failure import CheckFailure, expect
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool

GENERATOR = "build/native/write_random_graphs"
# The sizes of the dimensions N, M and K in each feed. The generator makes graphs that run at the first two.
DIM_SIZES = ((2, 3, 4), (3, 5, 2), (1, 1, 3), (2, 0, 1), (0, 2, 3))
# The inputs of these ops, from this index on, are float32 at every opset or hold sizes.
FLOAT32_INPUTS = {"Resize": 1, "Upsample": 1}
# Some graphs need kernels that ONNX Runtime lacks. Fewer judged graphs than this ratio mean that the check is broken.
MIN_JUDGED_RATIO = 0.6
# Larger values amplify rounding errors past the tolerance.
MAX_MAGNITUDE = 300


@dataclass
class RandomGraph:
    name: str
    model: onnx.ModelProto
    feeds: list[oracle.Feed]
    tolerance: float


def make_feed(model: onnx.ModelProto, sizes: tuple[int, ...], rng: np.random.Generator, vary_axes: bool) -> oracle.Feed:
    """With `vary_axes`, half of the dynamic axes get a size of their own, whatever their name."""
    feed = {}
    for value in model.graph.input:
        shape = []
        for dim in value.type.tensor_type.shape.dim:
            size = sizes["NMK".index(dim.dim_param)] if dim.dim_param else rng.choice(sizes)
            shape.append(dim.dim_value or (rng.integers(1, 3) if vary_axes and rng.integers(2) else size))
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        low, high = {"b": (0, 2), "u": (0, 4)}.get(dtype.kind, (-3, 4))
        array = rng.uniform(-2, 2, shape) if dtype.kind == "f" else rng.integers(low, high, shape)
        feed[value.name] = np.asarray(array).astype(dtype)
    return feed


def iterate_messages(message) -> Iterator:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from iterate_messages(child)


def convert_to_float16(model: onnx.ModelProto) -> None:
    messages = list(iterate_messages(model))
    nodes = [message for message in messages if isinstance(message, onnx.NodeProto)]
    preserved = {name for node in nodes for name in node.input[FLOAT32_INPUTS.get(node.op_type, len(node.input)) :]}
    tensors = [tensor for graph in messages if isinstance(graph, onnx.GraphProto) for tensor in graph.initializer]
    tensors = [tensor for tensor in tensors if tensor.name not in preserved]
    for node in nodes:
        for attribute in node.attribute:
            if attribute.HasField("t") and node.output[0] not in preserved:
                tensors.append(attribute.t)
            if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
                attribute.i = TensorProto.FLOAT16
    for tensor in tensors:
        if tensor.data_type == TensorProto.FLOAT:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), tensor.name))
    for message in messages:
        if isinstance(message, onnx.TypeProto.Tensor) and message.elem_type == TensorProto.FLOAT:
            message.elem_type = TensorProto.FLOAT16


def share_dim_names(model: onnx.ModelProto) -> None:
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if not dim.dim_value:
                dim.dim_param = "sequence"


def make_variants(seed: int, text: str) -> Iterator[RandomGraph]:
    for variant in ("float32", "float16", "shared_names"):
        model, rng = onnx.parser.parse_model(text), np.random.default_rng(seed)
        if variant == "float16":
            convert_to_float16(model)
        feeds = [make_feed(model, DIM_SIZES[0], rng, True)]
        feeds += [make_feed(model, sizes, rng, False) for sizes in DIM_SIZES]
        if variant == "shared_names":
            share_dim_names(model)
        yield RandomGraph(f"{seed}_{variant}", model, feeds, 2e-2 if variant == "float16" else 1e-3)


def send_outputs(model: onnx.ModelProto, feeds: list[oracle.Feed], connection: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # The parent reports a crash, if it matters.
    for feed in feeds:
        try:
            connection.send(oracle.run_model(model, [feed])[0])
        except CheckFailure as failure:
            connection.send(failure)


def run_in_child_process(model: onnx.ModelProto, feeds: list[oracle.Feed]) -> list[list | CheckFailure]:
    """The outputs or the failure for each feed. ONNX Runtime crashes on some empty tensors."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=send_outputs, args=(model, feeds, sender))
    process.start()
    sender.close()
    results = []
    try:
        while len(results) < len(feeds):
            results.append(receiver.recv())
    except EOFError:
        results += [CheckFailure("ONNX Runtime crashed")] * (len(feeds) - len(results))
    process.join()
    return results


def is_usable_reference(outputs: list | CheckFailure) -> bool:
    return isinstance(outputs, list) and all(
        output.dtype.kind != "f" or (np.abs(output) <= MAX_MAGNITUDE).all() for output in outputs
    )


def check_random_graphs(suite: Suite, tool: Tool) -> bool:
    """FUZZ_SEED is the first seed, and FUZZ_GRAPHS the number of graphs."""
    first_seed, count = int(os.environ.get("FUZZ_SEED", "0")), int(os.environ.get("FUZZ_GRAPHS", "200"))
    judged_names = []

    def check_graph(graph: RandomGraph) -> None:
        runs = zip(graph.feeds, run_in_child_process(graph.model, graph.feeds), strict=True)
        runs = [(feed, outputs) for feed, outputs in runs if is_usable_reference(outputs)]
        if not runs:
            return
        judged_names.append(graph.name)
        result = tool.convert_model(graph.model)
        oracle.require_same_interface(graph.model, result)
        actual_outputs = run_in_child_process(result, [feed for feed, _ in runs])
        for (feed, expected), actual in zip(runs, actual_outputs, strict=True):
            try:
                expect(isinstance(actual, list), str(actual))
                oracle.require_close(expected, actual, graph.tolerance, graph.tolerance, graph.tolerance)
            except CheckFailure as failure:
                shapes = {name: list(array.shape) for name, array in feed.items()}
                raise CheckFailure(f"on {shapes}: {failure}") from None

    with create_temporary_directory() as directory:
        subprocess.run([GENERATOR, directory, str(first_seed), str(count)], check=True)
        texts = {seed: (directory / f"{seed}.onnxtxt").read_text() for seed in range(first_seed, first_seed + count)}
    graphs = suite.select_items(graph for seed, text in texts.items() for graph in make_variants(seed, text))
    results = report.check_items(graphs, check_graph)
    print(f"random-graphs: {results}; ONNX Runtime runs the originals of {len(judged_names)}")
    return results.all_passed and len(judged_names) >= MIN_JUDGED_RATIO * len(graphs)
