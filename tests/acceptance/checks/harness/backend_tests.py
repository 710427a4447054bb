"""ONNX's backend tests as directories of model.onnx and test_data_set_0."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

from . import tensors
from .graphs import get_required_inputs
from .oracle import Feed
from .storage import CACHE, create_cached

OLDEST_OPSET = 7
# The current release lacks the tests that were exported from PyTorch, so they come from an earlier one.
PYTORCH_TESTS_RELEASE = "1.21.0"
DATA_PATH = "onnx/backend/test/data"


@dataclass
class BackendTest:
    directory: Path

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def model_path(self) -> Path:
        return self.directory / "model.onnx"

    @property
    def data_directory(self) -> Path:
        return self.directory / "test_data_set_0"

    @cached_property
    def model(self) -> onnx.ModelProto:
        return onnx.load(self.model_path)

    @property
    def has_supported_opset(self) -> bool:
        return all(opset.domain or opset.version >= OLDEST_OPSET for opset in self.model.opset_import)

    def read_feed(self) -> Feed:
        inputs = get_required_inputs(self.model.graph)
        values = tensors.read_values(inputs, self.data_directory, "input")
        return {declaration.name: value for declaration, value in zip(inputs, values, strict=True)}

    def read_expected_outputs(self) -> list:
        return tensors.read_values(self.model.graph.output, self.data_directory, "output")

    def make_constant_model(self) -> onnx.ModelProto:
        """Returns a copy of the model in which every tensor input is a constant with the test's value."""
        model = onnx.load(self.model_path)
        model.ir_version = max(model.ir_version, 4)
        for index, value in enumerate(get_required_inputs(model.graph)):
            if value.type.HasField("tensor_type"):
                tensor = onnx.load_tensor(self.data_directory / f"input_{index}.pb")
                tensor.name = value.name
                model.graph.initializer.append(tensor)
        remaining_inputs = get_required_inputs(model.graph)
        model.graph.ClearField("input")
        model.graph.input.extend(remaining_inputs)
        return model


def generate_node_tests(output_directory: Path) -> None:
    """onnx ships the node tests only as Python code."""
    from onnx.backend.test.loader import load_model_tests

    with np.errstate(all="ignore"):
        cases = load_model_tests(kind="node")
    for case in cases:
        test, (inputs, outputs) = BackendTest(output_directory / case.name), case.data_sets[0]
        test.data_directory.mkdir(parents=True)
        onnx.save(case.model, test.model_path)
        tensors.write_values(get_required_inputs(case.model.graph), inputs, test.data_directory, "input")
        tensors.write_values(case.model.graph.output, outputs, test.data_directory, "output")


def download_pytorch_tests(output_directory: Path) -> None:
    package_directory = output_directory.with_name("package")
    options = ["--quiet", "--no-deps", "--no-compile", "--root-user-action=ignore", "--target", package_directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, f"onnx=={PYTORCH_TESTS_RELEASE}"], check=True)
    for kind in ("pytorch-converted", "pytorch-operator"):
        shutil.copytree(package_directory / DATA_PATH / kind, output_directory, dirs_exist_ok=True)


def get_node_test_directory() -> Path:
    return create_cached(CACHE / "backend-tests" / f"node-{onnx.__version__}", generate_node_tests)


def list_backend_tests() -> list[BackendTest]:
    directories = (
        get_node_test_directory(),
        Path(onnx.__file__).parents[1] / DATA_PATH / "simple",
        create_cached(CACHE / "backend-tests" / f"pytorch-{PYTORCH_TESTS_RELEASE}", download_pytorch_tests),
    )
    return [BackendTest(path.parent) for directory in directories for path in sorted(directory.glob("*/model.onnx"))]
