"""Writes core/ops/schemas.inc: the signature of every op that Graphlathe knows, at every version.

`npm run generate` runs it with the pinned onnx and onnxruntime.
"""

from pathlib import Path

import onnx
import onnxruntime
from onnxruntime.capi._pybind_state import get_all_operator_schema, schemadef

type Schema = onnx.defs.OpSchema | schemadef.OpSchema
type FormalParameter = onnx.defs.OpSchema.FormalParameter | schemadef.OpSchema.FormalParameter
type AttributeSpec = onnx.defs.OpSchema.Attribute | schemadef.OpSchema.Attribute

SOURCE_VERSIONS = f"onnx {onnx.__version__}, onnxruntime {onnxruntime.__version__}"
OLDEST_OPSET = 7
# Its ops may change between releases without a new version.
UNSTABLE_DOMAIN = "ai.onnx.preview"
MICROSOFT_OPS = {
    "Attention", "BiasGelu", "DequantizeLinear", "DynamicQuantizeLSTM", "DynamicQuantizeMatMul",
    "EmbedLayerNormalization", "FastGelu", "FusedConv", "FusedGemm", "FusedMatMul", "GatherBlockQuantized", "Gelu",
    "GroupQueryAttention", "MatMulIntegerToFloat", "MatMulNBits", "MultiHeadAttention", "NhwcMaxPool", "QAttention",
    "QGemm", "QLinearAdd", "QLinearAveragePool", "QLinearConcat", "QLinearConv", "QLinearGlobalAveragePool",
    "QLinearLeakyRelu", "QLinearMul", "QLinearSigmoid", "QLinearSoftmax", "QLinearWhere", "QuantizeLinear", "QuickGelu",
    "RotaryEmbedding", "SkipLayerNormalization", "SkipSimplifiedLayerNormalization",
}  # fmt: skip
# ONNX Runtime adds these to the standard domain at opset 1: two normalizations, and ONNX's former experimental ops.
RUNTIME_STANDARD_OPS = {
    "LayerNormalization", "SimplifiedLayerNormalization",
    "Affine", "Crop", "DynamicSlice", "ImageScaler", "MeanVarianceNormalization", "ParametricSoftplus", "Scale",
    "ScaledTanh", "ThresholdedRelu",
}  # fmt: skip
KINDS = ["Undefined", "Float", "Int", "String", "Tensor", "Graph", "Floats", "Ints", "Strings", "Tensors", "Graphs",
         "SparseTensor", "SparseTensors", "Type", "Types"]  # fmt: skip
PRESENCE = ["Required", "Optional", "Variadic"]
TYPE_BITS = {f"tensor({name.lower()})": 1 << number for name, number in onnx.TensorProto.DataType.items()}


def chosen_schemas() -> list[Schema]:
    standard = [s for s in onnx.defs.get_all_schemas_with_history() if s.domain != UNSTABLE_DOMAIN]
    found = [s for s in standard if s.domain or not superseded(s, standard)]
    for schema in get_all_operator_schema():
        is_added = not schema.domain and schema.name in RUNTIME_STANDARD_OPS
        if (schema.domain == "com.microsoft" and schema.name in MICROSOFT_OPS) or (
            is_added and (schema.since_version == 1 or schema.deprecated)
        ):
            found.append(schema)
    return sorted(found, key=lambda s: (s.domain, s.name, s.since_version))


def superseded(schema: Schema, others: list[Schema]) -> bool:
    return any(
        (s.domain, s.name) == ("", schema.name) and schema.since_version < s.since_version <= OLDEST_OPSET
        for s in others
    )


def parameter(schema: Schema, formal: FormalParameter) -> str:
    is_standard = isinstance(schema, onnx.defs.OpSchema)
    type_name = formal.type_str if is_standard else formal.typeStr
    homogeneous = formal.is_homogeneous if is_standard else formal.isHomogeneous
    variables = [constraint.type_param_str for constraint in schema.type_constraints]
    variable = variables.index(type_name) if type_name in variables and homogeneous else -1
    types = sum({TYPE_BITS.get(name, 1) for name in formal.types})
    return f"{{Presence::{PRESENCE[int(formal.option)]}, {variable}, {types:#x}}}"


def attribute(name: str, spec: AttributeSpec) -> str:
    preset = (
        spec.default_value if hasattr(spec, "default_value") else onnx.AttributeProto.FromString(spec._default_value)
    )
    fields = [f'"{name}"', f"AttributeKind::{KINDS[int(spec.type)]}", str(spec.required).lower()]
    if preset.type in (preset.INT, preset.FLOAT):
        fields += ["true", repr(onnx.helper.get_attribute_value(preset))]
    elif preset.type == preset.STRING:
        fields += ["true", "0", f'"{preset.s.decode()}"']
    return f"{{{', '.join(fields)}}}"


def main() -> None:
    arrays, rows, newest = {}, [], {}

    def shared(kind: str, items: list[str]) -> str:
        if not items:
            return "{}"
        return arrays.setdefault((kind, ", ".join(items)), f"k{kind}s{len(arrays)}")

    for schema in chosen_schemas():
        # GroupNormalization 18 is deprecated but still found in files; the other deprecations withdraw the op.
        withdrawn = schema.deprecated and schema.name != "GroupNormalization"
        lists = [
            shared("Parameter", [parameter(schema, formal) for formal in schema.inputs]),
            shared("Parameter", [] if withdrawn else [parameter(schema, formal) for formal in schema.outputs]),
            shared("AttributeSpec", [attribute(*item) for item in sorted(schema.attributes.items())]),
        ]
        rows.append(f'    {{"{schema.domain}", "{schema.name}", {schema.since_version}, {", ".join(lists)}}},')
        newest[schema.domain] = max(newest.get(schema.domain, 0), schema.since_version)

    lines = [f"// Generated by tools/generate_schemas.py from {SOURCE_VERSIONS}. Do not edit."]
    lines += [f"constexpr {kind} {name}[] = {{{items}}};" for (kind, items), name in arrays.items()]
    lines += ["constexpr Schema kSchemas[] = {", *rows, "};"]
    opsets = ", ".join(f'{{"{domain}", {version}}}' for domain, version in newest.items())
    lines.append(f"constexpr std::pair<std::string_view, int> kNewestOpsets[] = {{{opsets}}};")
    Path("core/ops/schemas.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
