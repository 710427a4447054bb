"""Writes core/passes/target/*.inc: the types that ONNX Runtime's CPU and WebGPU back ends take for each op.

Each table comes from the back end's own kernel registry. `npm run generate` runs this with the pinned onnx and
onnxruntime, and provides the plugin onnxruntime-ep-webgpu and the WebGPU adapter without which it lists no kernels.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import onnx
import onnxruntime
import onnxruntime_ep_webgpu
from generate_schemas import SOURCE_VERSIONS, TYPE_BITS, Schema, chosen_schemas
from onnxruntime.capi import _pybind_state as registry

type Kernel = registry.opkernel.KernelDef
# Whether the parameter is an output, its index, and a bit mask of element types.
type TypeLimit = tuple[bool, int, int]

OPEN_END = 255
FLOAT, FLOAT16 = TYPE_BITS["tensor(float)"], TYPE_BITS["tensor(float16)"]


def mask(types: Iterable[str]) -> int:
    return sum({TYPE_BITS.get(name, 0) for name in types})


def places(schema: Schema) -> dict[str, TypeLimit]:
    """The first input or output of each type variable, with the types that the schema allows there."""
    found = {}
    for is_output, formals in ((False, schema.inputs), (True, schema.outputs)):
        for index, formal in enumerate(formals):
            variable = formal.type_str if hasattr(formal, "type_str") else formal.typeStr
            found.setdefault(variable, (is_output, index, mask(formal.types)))
    return found


def serves(kernel: Kernel, schema: Schema) -> bool:
    """A registration with an open end is for the one version of the op at which it starts."""
    first, last = kernel.version_range
    return first == schema.since_version or first < schema.since_version <= last < OPEN_END


def merged(rows: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Joins the rows that differ in one place only."""
    for place in range(len(rows[0]) if rows else 0):
        by_rest = defaultdict(int)
        for row in rows:
            by_rest[row[:place], row[place + 1 :]] |= row[place]
        rows = [(*before, types, *after) for (before, after), types in by_rest.items()]
    return sorted(set(rows))


def limits_of(schema: Schema, kernels: list[Kernel], is_cpu: bool) -> list[tuple[TypeLimit, ...]]:
    """For each kernel of this version of the op, the places where it takes less than the schema allows."""
    variables = places(schema)
    rows = []
    for kernel in kernels:
        if serves(kernel, schema):
            given = {variable: mask(types) for variable, types in kernel.type_constraints.items()}
            # The CPU back end runs a float16 node with its float kernel.
            widened = {v: types | FLOAT16 if is_cpu and types & FLOAT else types for v, types in given.items()}
            rows.append(tuple(widened.get(v, allowed) & allowed for v, (_, _, allowed) in variables.items()))
    is_function = isinstance(schema, onnx.defs.OpSchema) and (
        schema.has_function or schema.has_context_dependent_function
    )
    # The runtime expands such an op into others, which the table cannot speak for.
    if not rows and is_function:
        return [()]
    return [
        tuple(
            (out, index, types)
            for (out, index, allowed), types in zip(variables.values(), row, strict=True)
            if types != allowed
        )
        for row in merged(rows)
    ]


def find_last_expandable_opset(schema: Schema) -> int:
    """The CPU back end expands a fixed function body only until an op within it gets a new version."""
    if not isinstance(schema, onnx.defs.OpSchema) or schema.has_context_dependent_function or not schema.has_function:
        return OPEN_END
    body_opset = max(schema.function_opset_versions)
    body = onnx.FunctionProto.FromString(schema.get_function_with_opset_version(body_opset))
    op_types = {node.op_type for node in body.node}
    versions = [
        s.since_version for s in onnx.defs.get_all_schemas_with_history() if not s.domain and s.name in op_types
    ]
    return min((since - 1 for since in versions if since > body_opset), default=OPEN_END)


def table(kernels: list[Kernel], is_cpu: bool) -> Iterator[tuple[str, int, int, tuple[TypeLimit, ...]]]:
    """Yields the op, the first and last opset, and the limits of each kernel."""
    kernels_by_op, schemas_by_op = defaultdict(list), defaultdict(list)
    for kernel in kernels:
        kernels_by_op[kernel.domain, kernel.op_name].append(kernel)
    for schema in chosen_schemas():
        schemas_by_op[schema.domain, schema.name].append(schema)
    for op, schemas in schemas_by_op.items():
        ends = [schema.since_version - 1 for schema in schemas[1:]] + [OPEN_END]
        rows = []
        for schema, end in zip(schemas, ends, strict=True):
            has_kernel = any(serves(kernel, schema) for kernel in kernels_by_op[op])
            last = end if has_kernel or not is_cpu else min(end, find_last_expandable_opset(schema))
            for limits in limits_of(schema, kernels_by_op[op], is_cpu):
                earlier = [row for row in rows if row[1:] == [schema.since_version - 1, limits]]
                if earlier:
                    earlier[0][1] = last
                else:
                    rows.append([schema.since_version, last, limits])
        for row in rows:
            yield ".".join(filter(None, op)), *row


def cpu_kernels() -> list[Kernel]:
    return [kernel for kernel in registry.get_all_opkernel_def() if kernel.provider == "CPUExecutionProvider"]


def webgpu_kernels() -> list[Kernel]:
    onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    # Data of a type that the GPU lacks is on the CPU, and is cast there.
    casts = [kernel for kernel in cpu_kernels() if kernel.op_name == "Cast"]
    return [k for k in registry.get_registered_ep_kernel_defs("WebGpuExecutionProvider") if k.op_name != "Cast"] + casts


def write_table(name: str, source: str, kernels: list[Kernel], is_cpu: bool) -> None:
    arrays, rows = {}, []
    for op, first, last, limits in table(kernels, is_cpu):
        items = ", ".join(f"{{{str(out).lower()}, {index}, {types:#x}}}" for out, index, types in limits)
        array = arrays.setdefault(items, f"kLimits{len(arrays)}") if items else "{}"
        rows.append(f'    {{"{op}", {first}, {last}, {array}}},')
    lines = [f"// Generated by tools/generate_targets.py from {source}. Do not edit."]
    lines += [f"constexpr TypeLimit {array}[] = {{{items}}};" for items, array in arrays.items()]
    lines += ["constexpr Row kRows[] = {", *rows, "};"]
    Path(f"core/passes/target/{name}.inc").write_text("\n".join(lines) + "\n")


def main() -> None:
    write_table("ort_cpu", SOURCE_VERSIONS, cpu_kernels(), is_cpu=True)
    source = f"{SOURCE_VERSIONS}, onnxruntime-ep-webgpu {version('onnxruntime-ep-webgpu')}"
    write_table("ort_webgpu", source, webgpu_kernels(), is_cpu=False)


if __name__ == "__main__":
    main()
