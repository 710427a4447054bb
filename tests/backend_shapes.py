"""Shape inference against the expected outputs of ONNX's backend tests.

Each model is inspected twice. As it is, nothing inferred may contradict the expected outputs. With its inputs made
constant, the shape of every tensor that it returns must be known in full, unless it takes running an op to know.

Usage: npm run accept -- python tests/backend_shapes.py [PART_OF_NAME...]
"""

import json
import subprocess
import sys
from pathlib import Path

import onnx

from checks.harness import report
from checks.harness.backend_tests import BackendTest, list_backend_tests
from checks.harness.failure import expect
from checks.harness.storage import create_temporary_directory
from checks.harness.suite import Suite

COMMAND = Path(__file__).parent.parent / "build/native/graphlathe"


def inspect_model(model: onnx.ModelProto) -> dict:
    # `inspect` would fall back on the declared element types.
    for value in model.graph.output:
        value.ClearField("type")
    with create_temporary_directory() as directory:
        onnx.save(model, directory / "model.onnx")
        command = [COMMAND, "inspect", directory / "model.onnx", "--json"]
        process = subprocess.run(command, capture_output=True, text=True)
    expect(process.returncode == 0, process.stderr.strip())
    return json.loads(process.stdout)


def is_contradiction(output: dict, expected: onnx.TensorProto) -> bool:
    dtype = onnx.TensorProto.DataType.Name(expected.data_type).lower()
    shape = output.get("shape", expected.dims)
    return (
        output.get("dtype", dtype) != dtype
        or len(shape) != len(expected.dims)
        or any(isinstance(dim, int) and dim != size for dim, size in zip(shape, expected.dims, strict=True))
    )


def is_data_dependent(name: str, inspection: dict) -> bool:
    return any(cause["kind"] == "data" and name in cause["values"] for cause in inspection["unknownShapes"])


def check_test(test: BackendTest) -> None:
    expected = {
        value.name: onnx.load_tensor(test.data_directory / f"output_{index}.pb")
        for index, value in enumerate(test.model.graph.output)
        if value.type.HasField("tensor_type")
    }
    failures = []
    for model, must_resolve in (onnx.load(test.model_path), False), (test.make_constant_model(), True):
        inspection = inspect_model(model)
        for output in (output for output in inspection["outputs"] if output["name"] in expected):
            name, dims = output["name"], list(expected[output["name"]].dims)
            is_resolved = "dtype" in output and output.get("shape") == dims
            if is_contradiction(output, expected[name]):
                failures.append(f"wrong: {name} is {output['type']}, expected {dims}")
            elif must_resolve and not is_resolved and not is_data_dependent(name, inspection):
                failures.append(f"unresolved: {name} is {output['type']}")
    expect(not failures, "; ".join(failures))


def main(name_filters: list[str]) -> int:
    tests = Suite(Path(__file__).parent, name_filters).select_items(list_backend_tests())
    supported_tests = [test for test in tests if test.has_supported_opset]
    return 0 if report.run_check("backend shapes", supported_tests, check_test, parallel=True) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
