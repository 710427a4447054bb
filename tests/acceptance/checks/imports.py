"""TFLite and MindIR to ONNX, against recorded outputs."""

import json
from pathlib import Path

import numpy as np
import onnx

from .damaged import require_rejection
from .harness import oracle, report
from .harness.failure import expect
from .harness.graphs import count_ops, get_required_inputs
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model

SAMPLE_COUNT = 64
DEFAULT_SCALED_TOLERANCE = 1e-3


def decode_array(recorded: dict) -> np.ndarray:
    return np.array(recorded["values"], recorded.get("dtype", "f4")).reshape(recorded["shape"])


def decode_feed(result: onnx.ModelProto, recorded: dict) -> oracle.Feed:
    names = [value.name for value in get_required_inputs(result.graph)]
    expect(len(names) == len(recorded["inputs"]), f"the inputs are {names}")
    return dict(zip(names, map(decode_array, recorded["inputs"]), strict=True))


def check_file(path: Path, tool: Tool) -> None:
    """Compares with the JSON file beside `path`, using ONNX Runtime's default settings, as users run the result."""
    recorded = json.loads(path.with_suffix(".json").read_text())
    if cause := recorded.get("refused"):
        with create_temporary_directory() as directory:
            require_rejection(tool, path, directory / "out.onnx", cause)
        return
    result = tool.convert_and_validate(path)
    feeds, expected_outputs = [decode_feed(result, recorded)], list(map(decode_array, recorded["outputs"]))
    (outputs,) = oracle.run_model(result, feeds, optimized=True)
    expect(len(outputs) == len(expected_outputs), f"{len(outputs)} outputs, expected {len(expected_outputs)}")
    scaled_tolerance = recorded.get("tolerance", DEFAULT_SCALED_TOLERANCE)
    for expected, actual in zip(expected_outputs, outputs, strict=True):
        expect(expected.dtype == actual.dtype, f"{expected.dtype} became {actual.dtype}")
        # As floats, so that the tolerance also applies to quantized outputs.
        oracle.require_close(expected.astype(float), actual.astype(float), 0, 1e-6, scaled_tolerance)
    if path.suffix == ".mindir":
        # MindIR files are not quantized, so their integers must be exact, and no fusion may be needed to run them.
        oracle.require_close(expected_outputs, oracle.run_model(result, feeds)[0], 1e-3, 0, scaled_tolerance)


def sample_elements(tensor: np.ndarray) -> np.ndarray:
    return tensor.ravel()[np.linspace(0, tensor.size - 1, min(SAMPLE_COUNT, tensor.size)).astype(int)]


def check_published_tflite(model: Model, recorded: dict, tool: Tool) -> str:
    """`recorded` is the model's entry in tflite.json: samples of what TensorFlow 2.19's interpreter computes."""
    result = tool.convert_and_validate(model.get_path())
    names = [value.name for value in (*result.graph.input, *result.graph.output)]
    expected_names = [recorded["input"], *(output["name"] for output in recorded["outputs"])]
    expect(names == expected_names, f"inputs and outputs are named {names}")
    (outputs,) = oracle.run_model(result, [{recorded["input"]: model.make_feeds()[0]["input"]}])
    for expected, actual in zip(recorded["outputs"], outputs, strict=True):
        expect(list(actual.shape) == expected["shape"], f"{expected['name']} has shape {list(actual.shape)}")
        oracle.require_close(np.array(expected["sample"], "f4"), sample_elements(actual), 1e-3, 1e-6, 1e-3)
    counts, max_transposes = count_ops(result), recorded["transposes"]
    line = f"{counts['nodes']} nodes, {counts['Transpose']} Transposes"
    expect(counts["Transpose"] <= max_transposes, f"{line}, expected at most {max_transposes} Transposes")
    return line


def check_tflite(suite: Suite, tool: Tool) -> bool:
    def check_item(item: Model | Path) -> str | None:
        if isinstance(item, Path):
            return check_file(item, tool)
        return check_published_tflite(item, suite.read_json("tflite.json")[item.name], tool)

    return report.run_check("tflite", [*suite.get_tflite_models(), *suite.find_files("tflite/*.tflite")], check_item)


def check_mindir(suite: Suite, tool: Tool) -> bool:
    return report.run_check("mindir", suite.find_files("mindir/*.mindir"), lambda path: check_file(path, tool))
