"""Checks `--target ort-cpu` on each of ONNX's backend tests that ONNX Runtime refuses for want of a kernel.

The result must load there and give the expected outputs, or else the report must list a node as illegal. After a build,
run `npm run accept -- python tests/targets/backend_tests.py`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail as RunFailure
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from checks.harness.backend_tests import OLDEST_OPSET, list_backend_tests

COMMAND = "build/native/graphlathe"


def load(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


def missing_kernel(path):
    """The refusal, if that is its cause."""
    if any(not opset.domain and opset.version < OLDEST_OPSET for opset in onnx.load(path).opset_import):
        return None
    try:
        load(path)
    except Exception as refusal:
        return str(refusal) if isinstance(refusal, NoKernel) else None
    return None


def tensors(test, kind):
    return [numpy_helper.to_array(onnx.load_tensor(p)) for p in sorted(test.glob(f"test_data_set_0/{kind}_*.pb"))]


def run_with_constant_inputs(path: Path, inputs: list[np.ndarray]) -> list[np.ndarray]:
    """Python can neither feed nor fetch bfloat16, so the inputs become initializers and the outputs double."""
    model = onnx.load(path)
    graph = model.graph
    graph.initializer.extend(map(numpy_helper.from_array, inputs, [value.name for value in graph.input]))
    graph.ClearField("input")
    for value in graph.output:
        graph.node.append(
            onnx.helper.make_node("Cast", [value.name], [f"{value.name}_double"], to=onnx.TensorProto.DOUBLE)
        )
        value.name += "_double"
        value.type.tensor_type.elem_type = onnx.TensorProto.DOUBLE
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, path)
    return load(path).run(None, {})


def outcome(test, folder):
    result, report = folder / "out.onnx", folder / "report.json"
    arguments = [COMMAND, test / "model.onnx", result, "--target", "ort-cpu", "--report", report]
    subprocess.run(arguments, check=True, capture_output=True)
    if illegal := json.loads(report.read_text())["illegal"]:
        return "listed", f"{illegal[0]['op']}: {illegal[0]['reason']}"
    if refusal := missing_kernel(result):
        # The runtime may expand an op into others that it lacks at any type, which no table of types can tell.
        is_own_op = any(f" {node.op_type}(" in refusal for node in onnx.load(result).graph.node)
        names_an_op = "implementation for" in refusal or "find kernel for" in refusal
        return "missed" if is_own_op or not names_an_op else "expanded", refusal
    is_right = all(
        a.type == b.type
        for a, b in zip(onnx.load(result).graph.output, onnx.load(test / "model.onnx").graph.output, strict=True)
    )
    try:
        outputs = run_with_constant_inputs(result, tensors(test, "input"))
    except RunFailure as failure:
        return "rejected", str(failure)[-120:].strip()
    for actual, expected in zip(outputs, tensors(test, "output"), strict=True):
        # As in the conformance check.
        tolerance = 2e-2 if expected.dtype.name in ("float16", "bfloat16") else 1e-6
        is_right = is_right and np.allclose(actual, expected.astype(np.float64), rtol=tolerance, atol=0, equal_nan=True)
    return ("mended", "") if is_right else ("wrong", "its outputs differ")


def main():
    counts = dict.fromkeys(["mended", "listed", "expanded", "rejected", "missed", "wrong"], 0)
    with tempfile.TemporaryDirectory() as folder:
        for model in filter(missing_kernel, (test.model_path for test in list_backend_tests())):
            kind, detail = outcome(model.parent, Path(folder))
            counts[kind] += 1
            print(kind, model.parent.name, detail)
    print(counts)
    return 1 if counts["missed"] or counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
