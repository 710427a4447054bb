"""The test oracles: onnx.checker, ONNX Runtime, and comparisons of outputs and interfaces."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

from .failure import CheckFailure, expect, shorten_message

ort.set_default_logger_severity(4)
Feed = dict[str, np.ndarray]


def create_session(model: onnx.ModelProto | Path, optimized: bool = False) -> ort.InferenceSession:
    """A session on one thread. `optimized` enables ONNX Runtime's own optimizer, as its default settings do."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimized:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(str(model) if isinstance(model, Path) else model.SerializeToString(), options)


def run_model(model: onnx.ModelProto | Path, feeds: list[Feed], optimized: bool = False) -> list[list]:
    """Returns the outputs for each feed."""
    try:
        session = create_session(model, optimized)
        return [session.run(None, feed) for feed in feeds]
    except Exception as error:
        raise CheckFailure(f"ONNX Runtime: {shorten_message(error)}") from None


def require_valid(model: onnx.ModelProto) -> None:
    try:
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        raise CheckFailure(f"checker: {shorten_message(error)}") from None


def require_close(expected: object, actual: object, rtol: float, atol: float = 0, scaled_tolerance: float = 0) -> None:
    """Floats may differ by `rtol * |expected| + atol + scaled_tolerance * max|expected|`; other types must be equal."""
    if isinstance(expected, list) or isinstance(actual, list):
        expect(type(expected) is type(actual) and len(expected) == len(actual), "a list of outputs changed length")
        for expected_item, actual_item in zip(expected, actual, strict=True):
            require_close(expected_item, actual_item, rtol, atol, scaled_tolerance)
        return
    expected, actual = np.asarray(expected), np.asarray(actual)
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        raise CheckFailure(f"{expected.dtype}{list(expected.shape)} became {actual.dtype}{list(actual.shape)}")
    if expected.dtype.kind in "fV":
        expected, actual = expected.astype("f8"), actual.astype("f8")
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        is_close = np.isclose(actual, expected, rtol, atol + scaled_tolerance * scale, equal_nan=True)
    else:
        is_close = np.asarray(expected == actual)
    if not is_close.all():
        raise CheckFailure(f"wrong result: {expected[~is_close].flat[0]} became {actual[~is_close].flat[0]}")


def require_same_interface(before: onnx.ModelProto, after: onnx.ModelProto) -> None:
    def get_inputs(model):
        # Before IR version 4, every initializer had to be listed as an input.
        initializers = {tensor.name for tensor in model.graph.initializer} if before.ir_version < 4 else ()
        return [value for value in model.graph.input if value.name not in initializers]

    def get_signature(values):
        return [(value.name, value.type.WhichOneof("value"), value.type.tensor_type.elem_type) for value in values]

    def get_dims(value):
        return [
            dim.dim_param or (dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None)
            for dim in value.type.tensor_type.shape.dim
        ]

    def get_metadata(model):
        return {(entry.key, entry.value) for entry in model.metadata_props}

    for old, new in ((get_inputs(before), get_inputs(after)), (before.graph.output, after.graph.output)):
        if get_signature(old) != get_signature(new):
            raise CheckFailure(shorten_message(f"interface {get_signature(old)} became {get_signature(new)}"))
    for old, new in zip(get_inputs(before), get_inputs(after), strict=True):
        old_dims, new_dims = get_dims(old), get_dims(new)
        is_same_shape = len(old_dims) == len(new_dims) and all(
            old_dim == new_dim or (old_dim is None and isinstance(new_dim, str))
            for old_dim, new_dim in zip(old_dims, new_dims, strict=True)
        )
        expect(is_same_shape, f"shape of input {old.name} {old_dims} became {new_dims}")
    expect(get_metadata(before) <= get_metadata(after), "metadata_props lost")
    for field in ("doc_string", "domain", "model_version"):
        expect(getattr(before, field) == getattr(after, field), f"{field} changed")


def require_same_opsets(before: onnx.ModelProto, after: onnx.ModelProto) -> None:
    def get_opsets(model):
        return {
            (opset.domain.replace("ai.onnx", "", 1), opset.version)
            for importer in (model, *model.functions)
            for opset in importer.opset_import
        }

    added = get_opsets(after) - get_opsets(before)
    expect(not added, f"imports opsets that the input does not: {sorted(added)}")
