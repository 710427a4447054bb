"""Converts small TFLite models, and compares what ONNX Runtime makes of them with TensorFlow's own interpreter.

Usage: PYTHON tests/tflite/check.py [--record] [GROUP...], where PYTHON has tensorflow, onnx and onnxruntime.
A GROUP is a function in one of the cases_*.py files. --record also writes the models and the interpreter's results to
recorded.bin, which tests/core/formats/tflite_test.cpp replays without TensorFlow.
"""

import argparse
import io
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import cases_arrays
import cases_control
import cases_converted
import cases_vision
import cases_weights
import flatbuffers
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
from builder import Case, schema

HERE = Path(__file__).parent
COMMAND = HERE.parent.parent / "build/native/graphlathe"
MODULES = [cases_vision, cases_arrays, cases_control, cases_weights, cases_converted]
# As imported, after the default passes, and at a later opset.
VARIANTS = [["--max-rewrites", "0"], [], ["--opset", "21"]]


def interpret(case: Case, feed: list[np.ndarray]) -> tuple[list[str], list[np.ndarray]]:
    """The names of the inputs and outputs, and the results."""
    kinds = tf.lite.experimental.OpResolverType
    resolver = kinds.AUTO if case.xnnpack else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=case.model, experimental_op_resolver_type=resolver)
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
    for details, x in zip(inputs, feed, strict=True):
        if list(details["shape"]) != list(x.shape):
            interpreter.resize_tensor_input(details["index"], x.shape, strict=True)
    interpreter.allocate_tensors()
    # An op may leave part of a result unwritten.
    for details in interpreter.get_output_details():
        if b"TFLite_Detection_PostProcess" in case.model:
            interpreter.tensor(details["index"])().fill(0)
    for details, x in zip(inputs, feed, strict=True):
        interpreter.set_tensor(details["index"], x)
    interpreter.invoke()
    results = [
        np.asarray(interpreter.get_tensor(d["index"])) if d["shape"].all() else np.zeros(d["shape"], d["dtype"])
        for d in interpreter.get_output_details()
    ]
    return [d["name"] for d in inputs + outputs], results


def declare_shapes(case: Case, results: list[list[np.ndarray]]) -> None:
    """Gives the outputs of a model that was built by hand the shapes that a converter would have."""
    model = schema.ModelT.InitFromPackedBuf(case.model, 0)
    main = model.subgraphs[0]
    if any(buffer.offset for buffer in model.buffers):
        return
    for index, first, last in zip(main.outputs, results[0], results[-1], strict=True):
        tensor = main.tensors[index]
        tensor.shape = list(first.shape)
        if first.shape != last.shape:
            tensor.shapeSignature = [a if a == b else -1 for a, b in zip(first.shape, last.shape, strict=True)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    case.model = bytes(builder.Output())


def convert(case: Case, options: list[str]) -> onnx.ModelProto | str:
    """The model, or the message with which it is refused."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.tflite").write_bytes(case.model)
        done = subprocess.run([COMMAND, "in.tflite", "out.onnx", *options], cwd=folder, capture_output=True, text=True)
        assert done.returncode in (0, 2), done.stderr
        return done.stderr if done.returncode else onnx.load(f"{folder}/out.onnx")


def require_close(case: Case, name: str, want: np.ndarray, got: np.ndarray) -> None:
    assert (want.dtype, want.shape) == (got.dtype, got.shape), (
        f"{name}: {want.dtype}{want.shape} != {got.dtype}{got.shape}"
    )
    allowed = case.tolerance * np.abs(want).max(initial=0) if want.dtype.kind == "f" else case.levels
    error = np.abs(want.astype("f8") - got.astype("f8")).max(initial=0)
    assert error <= allowed, f"{name} is off by {error}, past {allowed}:\n{want.ravel()[:24]}\n{got.ravel()[:24]}"


def check_conversion(case: Case, options: list[str], names: list[str], results: list[list[np.ndarray]]) -> None:
    model = convert(case, options)
    assert not isinstance(model, str), model
    onnx.checker.check_model(model, full_check=True)
    assert [value.name for value in (*model.graph.input, *model.graph.output)] == names
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level, settings.intra_op_num_threads = 4, 1
    # It must load with the runtime's own rewrites too. What those compute on integers depends on the processor.
    onnxruntime.InferenceSession(model.SerializeToString(), settings)
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    for feed, wanted in zip(case.feeds, results, strict=True):
        found = session.run(None, dict(zip(names, feed, strict=False)))
        for name, want, got in zip(names[len(feed) :], wanted, found, strict=True):
            require_close(case, f"{name} with {options}", want, got)
    transposes = sum(node.op_type == "Transpose" for node in model.graph.node)
    assert options or case.transposes is None or transposes <= case.transposes, f"{transposes} Transposes"


def check(case: Case) -> list[list[np.ndarray]]:
    """The interpreter's results for each feed."""
    if case.refused:
        message = convert(case, [])
        assert isinstance(message, str) and case.refused in message, message
        return []
    runs = [interpret(case, feed) for feed in case.feeds]
    results = [outputs for _, outputs in runs]
    if not case.declares_shapes:
        declare_shapes(case, results)
    for options in VARIANTS:
        check_conversion(case, options, runs[0][0], results)
    return results


def record(case: Case, results: list[list[np.ndarray]]) -> bytes:
    """Parts that each follow their length: a description, the model, then each run's inputs and outputs as .npy."""
    description = {key: getattr(case, key) for key in ("name", "levels", "tolerance", "transposes", "refused")}
    arrays = [array for run in zip(case.feeds, results, strict=False) for arrays in run for array in arrays]
    parts = [json.dumps(description | {"arrays": len(arrays)}).encode(), case.model]
    for array in arrays:
        np.save(file := io.BytesIO(), array)
        parts.append(file.getvalue())
    return b"".join(struct.pack("<I", len(part)) + part for part in parts)


def main() -> int:
    groups = {group.__name__: group for module in MODULES for group in module.GROUPS}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("groups", nargs="*", choices=groups)
    arguments = parser.parse_args()
    if arguments.record and arguments.groups:
        parser.error("--record takes all groups")
    records, failures = [], 0
    for case in (case for name in arguments.groups or groups for case in groups[name]()):
        try:
            records.append(record(case, check(case)))
        except Exception as error:
            failures += 1
            print(f"FAILED {case.name}: {type(error).__name__}: {error}", flush=True)
    print(f"tflite: {len(records)} of {len(records) + failures} with TensorFlow {tf.__version__}")
    if arguments.record and not failures:
        (HERE / "recorded.bin").write_bytes(b"".join(records))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
