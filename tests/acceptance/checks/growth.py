"""Time and memory grow linearly with the size of the graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .harness import report
from .harness.failure import expect
from .harness.graphs import count_ops, make_chain_model, parse_model
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool

# At ten times the size.
MAX_GROWTH = 14
TO_NHWC, TO_NCHW = {"perm": [0, 2, 3, 1]}, {"perm": [0, 3, 1, 2]}
# Nodes from {x} to {y}, as (output, op type, inputs, attributes). Names in braces are unique to each repetition.
BLOCKS = {
    "convolutions": [
        ("{a}", "Conv", "{x} w", {}),
        ("{b}", "Transpose", "{a}", TO_NHWC),
        ("{c}", "Tanh", "{b}", {}),
        ("{d}", "Transpose", "{c}", TO_NCHW),
        ("{y}", "Add", "{d} {x}", {}),
    ],
    "one_region": [
        ("{a}", "Transpose", "{x}", TO_NHWC),
        ("{b}", "Sin", "{a}", {}),
        ("{c}", "Transpose", "{b}", TO_NCHW),
        ("{y}", "Add", "{c} v0", {}),
    ],
    "shapes_and_casts": [
        ("{a}", "Shape", "{x}", {}),
        ("{b}", "Cast", "{x}", {"to": TensorProto.FLOAT}),
        ("{c}", "Reshape", "{b} {a}", {}),
        ("{y}", "Cos", "{c}", {}),
    ],
}


def make_repeated_block(block: list[tuple], node_count: int) -> onnx.ModelProto:
    repeat_count, nodes = node_count // len(block), []
    for index in range(repeat_count):
        names = {"x": f"v{index}", "y": f"v{index + 1}", **{key: f"{key}{index}" for key in "abcd"}}
        nodes += [
            helper.make_node(op_type, inputs.format(**names).split(), [output.format(**names)], **attributes)
            for output, op_type, inputs, attributes in block
        ]
    weight = numpy_helper.from_array(np.full((4, 4, 1, 1), 0.25, "f4"), "w")
    return make_chain_model(nodes, [weight], ["batch", 4, 4, 4], f"v{repeat_count}")


def make_ifs_on_one_condition(count: int) -> onnx.ModelProto:
    def make_branch(op_type: str, index: int) -> str:
        return f"b () => (float[N,4] {op_type}{index}) {{ {op_type}{index} = {op_type} <alpha = {index + 1}.0> (x) }}"

    nodes = " ".join(
        f"v{index} = If (c) <then_branch = {make_branch('Elu', index)}, "
        f"else_branch = {make_branch('LeakyRelu', index)}>"
        for index in range(count)
    )
    names = ", ".join(f"v{index}" for index in range(count))
    return parse_model(f"g (float[N,4] x, bool c) => (float[?,4] y) {{ {nodes} y = Concat <axis = 0> ({names}) }}")


def make_appending_loop(count: int) -> onnx.ModelProto:
    return parse_model(f"""g (float[N,4] x) => (float[?,4] y)
        <int64 count = {{{count}}}, bool go = {{1}}> {{ empty = SequenceEmpty ()
        all = Loop (count, go, empty) <body = b (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t)
        {{ d = Identity (c) t = SequenceInsert (s, x) }}> y = ConcatFromSequence <axis = 0> (all) }}""")


def make_wide_concat(count: int) -> onnx.ModelProto:
    nodes = [helper.make_node("Constant", [], [f"v{index}"], value_floats=[float(index)]) for index in range(count)]
    model = parse_model("g (float[N] x) => (float[?] y) { y = Concat <axis = 0> (x) }")
    model.graph.node[0].input.extend(node.output[0] for node in nodes)
    nodes.append(model.graph.node.pop())
    model.graph.node.extend(nodes)
    return model


@dataclass
class Workload:
    name: str
    make_model: Callable[[int], onnx.ModelProto]
    size: int
    # {directory} is replaced by a temporary directory.
    options: tuple[str, ...] = ()
    # The fastest of this many runs counts.
    run_count: int = 2
    # A shorter time at `size` is mostly process startup, and counts as this.
    min_seconds: float = 0.02
    # No node of these types may remain.
    removable_ops: tuple[str, ...] = ()


BLOCK_SETTINGS = {"run_count": 3, "min_seconds": 0, "removable_ops": ("Transpose", "Cast", "Shape", "Reshape")}
WORKLOADS = [
    *(Workload(name, partial(make_repeated_block, block), 20_000, **BLOCK_SETTINGS) for name, block in BLOCKS.items()),
    Workload("ifs_on_one_condition", make_ifs_on_one_condition, 100),
    Workload("appending_loop", make_appending_loop, 300, ("--check",)),
    Workload("logged_wide_concat", make_wide_concat, 300, ("--log", "--report", "{directory}/report.json")),
]


def check_growth(suite: Suite, tool: Tool) -> bool:
    def check_workload(workload: Workload) -> str:
        fastest_runs = []
        with create_temporary_directory() as directory:
            input_path, output_path = directory / "in.onnx", directory / "out.onnx"
            options = [option.format(directory=directory) for option in workload.options]
            for size in (workload.size, 10 * workload.size):
                onnx.save(workload.make_model(size), input_path)
                runs = (tool.run(input_path, output_path, *options) for _ in range(workload.run_count))
                fastest_runs.append(min(runs, key=lambda run: run.seconds))
            counts = count_ops(onnx.load(output_path))
        small, large = fastest_runs
        line = (
            f"{small.seconds:.2f} s, {small.peak_mb:.0f} MB; "
            f"at ten times the size {large.seconds:.2f} s, {large.peak_mb:.0f} MB"
        )
        expect(large.seconds <= MAX_GROWTH * max(small.seconds, workload.min_seconds), line)
        expect(large.peak_mb <= MAX_GROWTH * small.peak_mb, line)
        removable_count = sum(counts[op_type] for op_type in workload.removable_ops)
        expect(removable_count == 0, f"{removable_count} removable nodes remain")
        return line

    return report.run_check("growth", suite.select_items(WORKLOADS), check_workload)
