"""ONNX's backend tests, through the executor and through the optimizer."""

import re
from collections.abc import Callable

import onnx

from .harness import oracle, report, tensors
from .harness.backend_tests import BackendTest, get_node_test_directory, list_backend_tests
from .harness.failure import CheckFailure
from .harness.graphs import get_required_inputs
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool

MIN_PASS_RATIO = 0.98
# Their expected outputs come from one particular random generator.
RANDOM = re.compile(r"bernoulli|training_dropout(_default)?(_mask)?$")
# ONNX Runtime or ONNX's own reference implementation computes something other than what these expect.
DISPUTED = re.compile(r"qlinearmatmul_.D_int8|maxunpool_export_with|downsample_scales_\w+_align_corners|adam_multiple")
# These cast out-of-range floats to integers, which the specification leaves undefined.
UNDEFINED = re.compile(r"cast(like)?_FLOAT(16)?_to_U?INT[24]")
# These have no 16-bit intermediate results, so their 16-bit outputs get a tighter tolerance than other tests' do.
SINGLE_ROUNDING = re.compile(r"test_(cast|castlike|dequantizelinear|max|min|mod_mixed_sign)_")


def select_tests(suite: Suite, *excluded: re.Pattern) -> list[BackendTest]:
    tests = suite.select_items(list_backend_tests())
    return [test for test in tests if not any(pattern.search(test.name) for pattern in excluded)]


def get_tolerances(test: BackendTest) -> dict[str, float]:
    output_types = {value.type.tensor_type.elem_type for value in test.model.graph.output}
    if not SINGLE_ROUNDING.match(test.name) and output_types & {onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16}:
        return {"rtol": 2e-2, "atol": 1e-6, "scaled_tolerance": 1e-2}
    return {"rtol": 1e-2 if onnx.TensorProto.FLOAT16 in output_types else 1e-3, "atol": 1e-6, "scaled_tolerance": 1e-6}


def is_tensor_node_test(test: BackendTest) -> bool:
    values = (*test.model.graph.input, *test.model.graph.output)
    is_node_test = test.directory.parent == get_node_test_directory()
    return is_node_test and all(value.type.HasField("tensor_type") for value in values)


def check_conformance(suite: Suite, tool: Tool) -> bool:
    """MIN_PASS_RATIO applies to all tests, and separately to the node tests whose inputs and outputs are tensors."""
    wrong_tests = []

    def check_test(test: BackendTest) -> None:
        with create_temporary_directory() as directory:
            tool.run("run", test.model_path, "--inputs", test.data_directory, "--outputs", directory)
            try:
                actual = tensors.read_values(test.model.graph.output, directory, "output")
                oracle.require_close(test.read_expected_outputs(), actual, **get_tolerances(test))
            except CheckFailure:
                wrong_tests.append(test)
                raise

    tests = [test for test in select_tests(suite, RANDOM, DISPUTED, UNDEFINED) if test.has_supported_opset]
    results = report.check_items(tests, check_test, parallel=True)
    node_results = report.Results(
        list(filter(is_tensor_node_test, results.passed)), sum(map(is_tensor_node_test, tests))
    )
    print(
        f"conformance: {results}, and {node_results} node tests on tensors (target {MIN_PASS_RATIO:.0%}); "
        f"{len(wrong_tests)} wrong rather than rejected"
    )
    return not wrong_tests and all(
        len(group.passed) >= group.total_count * MIN_PASS_RATIO for group in (results, node_results)
    )


def is_satisfied(requirement: Callable, model: onnx.ModelProto) -> bool:
    try:
        requirement(model)
    except CheckFailure:
        return False
    return True


def check_roundtrip(suite: Suite, tool: Tool) -> bool:
    """Optimizes each test twice: as it is, and with constant inputs, which triggers constant folding."""

    def check_model(model: onnx.ModelProto, feed: oracle.Feed, expected: list) -> None:
        def require_expected_outputs(subject: onnx.ModelProto) -> None:
            oracle.require_close(expected, oracle.run_model(subject, [feed])[0], 1e-3, 1e-6)

        result = tool.convert_model(model)
        oracle.require_same_interface(model, result)
        for requirement in (oracle.require_valid, require_expected_outputs):
            if is_satisfied(requirement, model):
                requirement(result)

    def check_test(test: BackendTest) -> None:
        model, expected = test.model, test.read_expected_outputs()
        check_model(model, test.read_feed(), expected)
        inputs = get_required_inputs(model.graph)
        if model.ir_version >= 4 and all(value.type.HasField("tensor_type") for value in inputs):
            check_model(test.make_constant_model(), {}, expected)

    return report.run_check("roundtrip", select_tests(suite, RANDOM), check_test, parallel=True)
