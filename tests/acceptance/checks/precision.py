"""`--precision fp16`: the result loads, halves the weights and stays close under float16 rounding."""

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from .cases import Case, load_cases
from .harness import oracle, report
from .harness.failure import CheckFailure, expect, shorten_message
from .harness.graphs import count_ops
from .harness.suite import Suite
from .harness.tool import Tool
from .models.model import Model

MAX_ERROR = 3e-2
MAX_SIZE_RATIO = 0.56
MIN_FP16_FRACTION = 0.7
# MAX_SIZE_RATIO and MIN_FP16_FRACTION apply to models larger than this.
SMALL_MODEL_BYTES = 2e6


def compute_fp16_fraction(model: onnx.ModelProto) -> float:
    """The fraction of the main graph's Conv, MatMul and Gemm nodes that compute in float16."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    linear_types = [types.get(node.output[0]) for node in graph.node if node.op_type in ("Conv", "MatMul", "Gemm")]
    return linear_types.count(onnx.TensorProto.FLOAT16) / len(linear_types) if linear_types else 1


def check_fp16(suite: Suite, tool: Tool) -> bool:
    def check_case(case: Case) -> None:
        result = tool.convert_and_validate(case.model, "--precision", "fp16")
        expected = oracle.run_model(case.model, case.feeds)
        oracle.require_same_interface(case.model, result)
        oracle.require_close(expected, oracle.run_model(result, case.feeds), MAX_ERROR, MAX_ERROR)
        try:  # ONNX Runtime's CPU kernels compute most float16 ops in float32, which hides overflow.
            actual = [ReferenceEvaluator(result).run(None, feed) for feed in case.feeds]
        except Exception as error:
            raise CheckFailure(f"onnx.reference: {shorten_message(error)}") from None
        oracle.require_close(expected, actual, MAX_ERROR, MAX_ERROR)

    def check_model(model: Model) -> str:
        result, feeds = tool.convert_and_validate(model.get_path(), "--precision", "fp16"), model.make_feeds()
        original_bytes, errors = model.get_path().stat().st_size, [0.0]
        for outputs in zip(oracle.run_model(model.get_path(), feeds), oracle.run_model(result, feeds), strict=True):
            for expected, actual in zip(*outputs, strict=True):
                errors.append(np.linalg.norm(expected - actual) / max(np.linalg.norm(expected), 1e-3))
        size_ratio, error, fraction = result.ByteSize() / original_bytes, np.max(errors), compute_fp16_fraction(result)
        line = (
            f"size {size_ratio:.2f}, error {error:.1e}, {count_ops(result)['Cast']} Casts, "
            f"{fraction:.0%} of linear ops in float16"
        )
        is_converted = size_ratio <= MAX_SIZE_RATIO and fraction >= MIN_FP16_FRACTION
        expect(error <= MAX_ERROR and (is_converted or original_bytes <= SMALL_MODEL_BYTES), line)
        return line

    items = [*load_cases(suite, "fp16_*"), *suite.get_models("ROUNDING_SENSITIVE")]
    return report.run_check("fp16", items, lambda item: (check_model if isinstance(item, Model) else check_case)(item))
