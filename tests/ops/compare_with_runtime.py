"""Runs random instances of the ops that ONNX Runtime defines, or defines in detail, in both it and `graphlathe run`.

Run it from the project's root after a native build, as README.md beside it shows.

A case passes if the results agree, or if either side rejects it. For each op, some case must be compared.
"""

import itertools
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

MICROSOFT, ML = "com.microsoft", "ai.onnx.ml"
POST_TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
random = np.random.default_rng(0)


@dataclass
class Case:
    op: str
    inputs: Sequence[np.ndarray | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    output_count: int = 1
    domain: str = MICROSOFT
    opset: int = 21
    ml_opset: int = 3
    skipped_outputs: int = 0  # How many of the first outputs the node omits.


def make_floats(*shape: int) -> np.ndarray:
    return random.standard_normal(shape).astype(np.float32)


def make_list(count: int) -> list[float]:
    return make_floats(count).tolist()


def make_levels(dtype: Any, *shape: int) -> np.ndarray:
    """Within 7 bits, because the 8-bit products of ONNX Runtime saturate on some processors."""
    low = -64 if np.dtype(dtype).kind == "i" else 0
    return np.asarray(random.integers(low, low + 128, shape), dtype)


def make_scales(*shape: int) -> np.ndarray:
    return np.asarray(random.uniform(0.01, 0.03, shape), np.float32)


def make_operand(dtype: Any, *shape: int) -> list[np.ndarray]:
    return [make_levels(dtype, *shape), make_scales(), make_levels(dtype)]


def make_int32(*values: int) -> np.ndarray:
    return np.array(values, np.int32)


def generate_qlinear_cases() -> Iterator[Case]:
    for dtype in (np.uint8, np.int8):
        output = make_operand(dtype)[1:]
        for op in ("QLinearAdd", "QLinearMul"):
            yield Case(op, [*make_operand(dtype, 4, 9), *make_operand(dtype, 9), *output])
        yield Case("QLinearSigmoid", [*make_operand(dtype, 40), make_scales() / 4, output[1]])
        yield Case("QLinearLeakyRelu", [*make_operand(dtype, 40), *output], {"alpha": 0.3})
        yield Case("QLinearLeakyRelu", [*make_operand(dtype, 40), output[0], None])
        yield Case(
            "QLinearWhere", [make_floats(4, 1) > 0, *make_operand(dtype, 4, 9), *make_operand(dtype, 9), *output]
        )
        yield Case("QLinearConcat", [*output, *make_operand(dtype, 4, 2), *make_operand(dtype, 4, 3)], {"axis": -1})
        for opset, axis in itertools.product((11, 13), (1, -1)):
            inputs = [make_levels(dtype, 3, 4, 5), make_scales() * 4, make_levels(dtype), make_scales() / 4, output[1]]
            yield Case("QLinearSoftmax", inputs, {"opset": opset, "axis": axis})
        for channels_last in (0, 1):
            inputs, layout = [*make_operand(dtype, 2, 6, 6, 6), *output], {"channels_last": channels_last}
            yield Case("QLinearGlobalAveragePool", inputs, layout)
            for ceil_mode, count_include_pad in itertools.product((0, 1), repeat=2):
                window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": ceil_mode}
                yield Case("QLinearAveragePool", inputs, {**layout, **window, "count_include_pad": count_include_pad})
            yield Case("QLinearAveragePool", inputs, {**layout, "kernel_shape": [3, 2], "auto_pad": "SAME_UPPER"})
            weights = [make_levels(dtype, 4, 3, 3, 3), make_scales(4) / 10, make_levels(dtype) * 0]
            inputs = [*inputs[:3], *weights, *output, make_int32(100, -200, 0, 50)]
            yield Case("QLinearConv", inputs, {**layout, "group": 2, "pads": [1, 0, 1, 0]})
        yield Case("NhwcMaxPool", [make_levels(dtype, 1, 5, 6, 3)], {"kernel_shape": [2, 3], "strides": [2, 2]})
    for dtype, attributes in itertools.product((np.uint8, np.int16), ({}, {"axis": 0})):
        for shape in ((), (3,)):
            parameters = [make_scales(*shape), make_levels(dtype, *shape)]
            yield Case("QuantizeLinear", [make_floats(3, 3), *parameters], attributes)
            yield Case("DequantizeLinear", [make_levels(dtype, 3, 3), *parameters], attributes)


def generate_linear_cases() -> Iterator[Case]:
    for dtype, columns in itertools.product((np.uint8, np.int8), ((), (6,))):
        a, b = (
            make_operand(np.uint8, 2, 5, 8),
            [make_levels(dtype, 8, 6), make_scales(*columns), make_levels(dtype, *columns)],
        )
        yield Case("DynamicQuantizeMatMul", [make_floats(2, 5, 8), *b, make_floats(6)])
        yield Case("DynamicQuantizeMatMul", [make_floats(8), *b[:2]])
        yield Case("MatMulIntegerToFloat", [a[0], b[0], a[1], b[1], a[2], b[2], make_floats(6)])
        yield Case("MatMulIntegerToFloat", [a[0], b[0], make_scales(5, 1), b[1]])
        bias = make_levels(np.int32, 6) * 20
        yield Case("QGemm", [a[0][0], *a[1:], *b, bias], {"alpha": 0.5})
        inputs = [a[0][0].T, *a[1:], b[0].T, *b[1:], bias, make_scales() * 3, make_levels(np.uint8)]
        yield Case("QGemm", inputs, {"transA": 1, "transB": 1})
        weights = [make_levels(dtype, 8, 24), make_floats(24), make_scales(), make_scales(*[24] * len(columns))]
        inputs = [a[0], *weights, make_int32(5, 3), a[2], make_levels(dtype, *[24] * len(columns))]
        yield Case("QAttention", inputs, {"num_heads": 2})
        yield Case(
            "QAttention",
            [*inputs[:5], None, *inputs[6:], make_floats(2, 2, 2, 3, 4)],
            {"num_heads": 2, "unidirectional": 1},
            2,
        )
    activations = {
        "Relu": [],
        "Tanh": [],
        "Sigmoid": [],
        "LeakyRelu": [0.2],
        "Clip": [-0.5, 1.0],
        "HardSigmoid": [0.3, 0.4],
        "HardSwish": [],
    }
    for name, parameters in activations.items():
        attributes = {"activation": name} | ({"activation_params": parameters} if parameters else {})
        inputs = [make_floats(1, 2, 4, 4), make_floats(3, 2, 2, 2), make_floats(3), make_floats(1, 3, 3, 3)]
        yield from (Case("FusedConv", inputs[:count], attributes) for count in (2, 4))
    for name in ("Relu", "LeakyRelu", "Selu", "HardSigmoid", "Softplus", "ScaledTanh", "Elu", "ThresholdedRelu"):
        attributes = {"activation": name, "activation_alpha": 0.3, "activation_beta": 0.4, "activation_gamma": 2.0}
        yield Case(
            "FusedGemm",
            [make_floats(3, 4), make_floats(5, 4), make_floats(5)],
            {**attributes, "transB": 1, "alpha": 0.5},
        )
    for bits, zero_type in itertools.product((2, 4, 8), (None, np.uint8, np.float32)):
        zeros = (
            make_levels(np.uint8, 5, -(-3 * bits // 8)) if zero_type == np.uint8 else zero_type and make_floats(5, 3)
        )
        inputs = [make_floats(2, 40), make_levels(np.uint8, 5, 3, 2 * bits), make_scales(5, 3), zeros]
        attributes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
        yield Case("MatMulNBits", [*inputs, None, make_floats(5)], attributes)


def generate_gather_cases() -> Iterator[Case]:
    indices = np.array([[0, -1, 2], [3, 99, 1]])
    for bits, has_zeros in itertools.product((2, 4, 8), (False, True)):
        zeros = make_levels(np.uint8, 4, -(-3 * bits // 8)) if has_zeros else None
        inputs = [make_levels(np.uint8, 4, 6 * bits), indices, make_scales(4, 3), zeros]
        yield Case("GatherBlockQuantized", inputs, {"bits": bits, "block_size": 16})
    types = (onnx.TensorProto.INT4, onnx.TensorProto.UINT4, onnx.TensorProto.FLOAT8E4M3FN)
    for element_type, gather_axis, quantize_axis in itertools.product(types, (0, 1, -1), (0, 1, 2)):
        dtype, shape = helper.tensor_dtype_to_np_dtype(element_type), [20, 18, 34]
        data = random.integers(0, 8, shape).astype(dtype)
        shape[quantize_axis] = -(-shape[quantize_axis] // 16)
        attributes = {"block_size": 16, "gather_axis": gather_axis, "quantize_axis": quantize_axis}
        yield Case("GatherBlockQuantized", [data, indices + 15, make_scales(*shape)], attributes)
        yield Case(
            "GatherBlockQuantized",
            [data, indices, make_scales(*shape), random.integers(0, 8, shape).astype(dtype)],
            attributes,
        )
        yield Case("GatherBlockQuantized", [data, indices, make_scales(1, 1, 1)], {**attributes, "block_size": 0})


def generate_sequence_cases() -> Iterator[Case]:
    options = (
        ("forward", "reverse", "bidirectional"),
        (np.uint8, np.int8),
        ((), (16,)),
        (None, make_int32(4, 1, 2)),
        (0, 1),
    )
    for direction, dtype, columns, lengths, skipped_outputs in itertools.product(*options):
        if skipped_outputs and lengths is not None:
            continue  # ONNX Runtime then quantizes the state with another range, as it also does on more threads.
        count = 2 if direction == "bidirectional" else 1
        inputs = [make_floats(5, 3, 6), make_levels(dtype, count, 6, 16), make_levels(dtype, count, 4, 16)]
        inputs += [make_floats(count, 32), lengths, make_floats(count, 3, 4), make_floats(count, 3, 4), None]
        for _ in "WR":
            inputs += [make_scales(count, *columns) / 2, np.full((count, *columns), 64 * (dtype == np.uint8), dtype)]
        yield Case(
            "DynamicQuantizeLSTM",
            inputs,
            {"hidden_size": 4, "direction": direction},
            3,
            skipped_outputs=skipped_outputs,
        )
    variants = [{}, {"causal": 0}, {"local_window_size": 2}, {"softcap": 0.5}, {"smooth_softmax": 1}, {"do_rotary": 1}]
    for variant, (query_count, key_count, past, total) in itertools.product(
        variants, ((3, 3, 0, 3), (1, 1, 4, 5), (2, 2, 3, 5), (1, 1, 8, 5), (1, 0, 5, 5), (2, 0, 5, 5), (5, 0, 5, 5))
    ):
        inputs = [make_floats(1, query_count, 64), make_floats(1, key_count, 32), make_floats(1, key_count, 32)]
        inputs += [make_floats(1, 2, past, 16), make_floats(1, 2, past, 16), make_int32(total - 1), make_int32(total)]
        inputs += [make_floats(9, 8), make_floats(9, 8)] if "do_rotary" in variant else []
        for output_count in (1, 3) if past <= total else (1,):
            yield Case("GroupQueryAttention", inputs, {"num_heads": 4, "kv_num_heads": 2, **variant}, output_count)
    for variant in ({}, {"causal": 0}):
        inputs = [
            make_floats(2, 3, 64),
            make_floats(2, 3, 32),
            make_floats(2, 3, 32),
            None,
            None,
            make_int32(2, 1),
            make_int32(3),
        ]
        yield Case("GroupQueryAttention", inputs, {"num_heads": 4, "kv_num_heads": 2, **variant}, 3)
    is_attended = make_floats(2, 1, 3, 5) > 0.7
    masks = [
        None,
        is_attended,
        *(np.where(is_attended, 0.5, low).astype(np.float32) for low in (-np.inf, np.finfo(np.float32).min)),
    ]
    variants = [{}, {"is_causal": 1}, {"softcap": 0.5}, {"left_window_size": 1, "right_window_size": 1}]
    for opset, mask, variant, counts in itertools.product((23, 24, 25), masks, variants, (None, np.array([5, 2]))):
        inputs = [make_floats(2, 4, 3, 8), make_floats(2, 2, 5, 8), make_floats(2, 2, 5, 6), mask]
        yield Case(
            "Attention", inputs + ([] if counts is None else [None, None, counts]), variant, domain="", opset=opset
        )


def generate_standard_cases() -> Iterator[Case]:
    image = make_floats(2, 2, 4, 5)
    for opset, ceil_mode, kernel in itertools.product((10, 19), (0, 1), (2, 3, 6)):
        attributes = {"kernel_shape": [kernel] * 2, "strides": [2, 2], "pads": [1, 0, 0, 0], "ceil_mode": ceil_mode}
        yield Case("AveragePool", [image], {**attributes, "count_include_pad": 1}, domain="", opset=opset)
    coefficients = {"alpha": 0.5, "beta": 2.0}
    for op, attributes in (
        ("Affine", coefficients), ("ScaledTanh", coefficients), ("ParametricSoftplus", coefficients),
        ("Scale", {"scale": 3.0}), ("ThresholdedRelu", {}), ("ImageScaler", {"scale": 0.5, "bias": [1.0, -1.0]}),
        ("Crop", {"border": [1, 2, 1, 0]}), ("Crop", {"border": [2, 1, 0, 0], "scale": [2, 3]}),
        ("MeanVarianceNormalization", {}),
        ("MeanVarianceNormalization", {"across_channels": 1, "normalize_variance": 0}),
    ):  # fmt: skip
        yield Case(op, [image], attributes, domain="", opset=7)
    yield Case("DynamicSlice", [image, np.array([1]), np.array([-1]), np.array([3])], domain="", opset=7)
    for mode, indexes in itertools.product(("TF", "IDF", "TFIDF"), ([4, 0, 2, 1], [1, 0, 1, 0])):
        pool = {
            "ngram_counts": [0, 2],
            "pool_int64s": [1, 2, 1, 2, 2, 0],
            "ngram_indexes": indexes,
            "weights": make_list(4),
        }
        attributes = {"mode": mode, "min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1, **pool}
        yield Case("TfIdfVectorizer", [random.integers(0, 3, (4, 6))], attributes, domain="")


def make_trees(prefix: str, targets: Sequence[int], weights: Callable[[int], list[float]]) -> dict[str, Any]:
    """Four trees of two branches and three leaves, with a weight for each of `targets` in every leaf."""
    modes = [f"BRANCH_{name}" for name in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "LEQ", "LEQ")]
    leaves = list(itertools.product(range(4), (1, 3, 4), targets))
    return {
        "nodes_treeids": [tree for tree in range(4) for _ in range(5)],
        "nodes_nodeids": list(range(5)) * 4,
        "nodes_modes": [mode for tree in range(4) for mode in (modes[tree], "LEAF", modes[tree + 4], "LEAF", "LEAF")],
        "nodes_featureids": random.integers(0, 3, 20).tolist(),
        "nodes_values": random.integers(-1, 2, 20).astype(float).tolist(),
        "nodes_truenodeids": [1, 0, 3, 0, 0] * 4,
        "nodes_falsenodeids": [2, 0, 4, 0, 0] * 4,
        "nodes_missing_value_tracks_true": random.integers(0, 2, 20).tolist(),
        **{f"{prefix}_{name}": [leaf[i] for leaf in leaves] for i, name in enumerate(("treeids", "nodeids", "ids"))},
        f"{prefix}_weights": weights(len(leaves)),
    }


def make_probabilities(count: int) -> list[float]:
    return random.uniform(0, 0.24, count).tolist()


def generate_tree_cases() -> Iterator[Case]:
    x = np.round(make_floats(24, 3))
    x[::5, 1] = np.nan
    for transform, weights in itertools.product(POST_TRANSFORMS, (make_list, make_probabilities)):
        for class_count, targets in ((2, [0]), (2, [1]), (2, [0, 1]), (3, [0, 1, 2]), (3, [0, 2])):
            for base_count, labels in itertools.product((0, 1, class_count), ([0, 1, 2], [5, 7, 9], ["a", "b", "c"])):
                attributes = {"post_transform": transform, **make_trees("class", targets, weights)}
                attributes["classlabels_strings" if labels[0] == "a" else "classlabels_int64s"] = labels[:class_count]
                attributes |= {"base_values": [0.01, 0.02, 0.03][:base_count]} if base_count else {}
                yield Case("TreeEnsembleClassifier", [x], attributes, 2, ML)
        for count, (number, aggregate) in itertools.product((1, 3), enumerate(("AVERAGE", "SUM", "MIN", "MAX"))):
            attributes = {"post_transform": transform, "n_targets": count, "aggregate_function": aggregate}
            attributes |= {"base_values": [0.01] * count, **make_trees("target", range(0, count, 2), weights)}
            yield Case("TreeEnsembleRegressor", [x], attributes, domain=ML)
            attributes = {
                "post_transform": POST_TRANSFORMS.index(transform), "n_targets": count, "aggregate_function": number,
                "tree_roots": [0, 2], "nodes_featureids": [0, 1, 2], "nodes_missing_value_tracks_true": [0, 1, 0],
                "nodes_modes": numpy_helper.from_array(np.array([0, 6, 3], np.uint8)),
                "nodes_splits": numpy_helper.from_array(make_floats(3)),
                "membership_values": numpy_helper.from_array(np.array([-1, 1, np.nan], np.float32)),
                "nodes_truenodeids": [1, 1, 3], "nodes_trueleafs": [0, 1, 1],
                "nodes_falsenodeids": [0, 2, 4], "nodes_falseleafs": [1, 1, 1],
                "leaf_targetids": [i % count for i in range(5)],
                "leaf_weights": numpy_helper.from_array(np.array(weights(5), np.float32)),
            }  # fmt: skip
            yield Case("TreeEnsemble", [x], attributes, domain=ML, ml_opset=5)


def generate_predictor_cases() -> Iterator[Case]:
    x = make_floats(12, 3)
    kernels = [{"kernel_type": name, "kernel_params": [0.3, 0.5, 3.0]} for name in ("LINEAR", "POLY", "RBF", "SIGMOID")]
    for transform, weights in itertools.product(POST_TRANSFORMS, (make_list, make_probabilities)):
        common = {"post_transform": transform}
        for rows, class_count in ((1, 2), (2, 2), (3, 3)):
            linear = {**common, "coefficients": weights(3 * rows), "intercepts": weights(rows)}
            yield Case("LinearClassifier", [x], {**linear, "classlabels_strings": list("abc")[:class_count]}, 2, ML)
            yield Case("LinearRegressor", [x], {**linear, "targets": rows}, domain=ML)
        for class_count in (2, 3, 4):
            labels, pairs = (
                {**common, "classlabels_ints": [5, 7, 9, 11][:class_count]},
                class_count * (class_count - 1) // 2,
            )
            yield Case(
                "SVMClassifier",
                [x],
                {**labels, "coefficients": weights(3 * class_count), "rho": weights(1), **kernels[0]},
                2,
                ML,
            )
            for kernel, probabilities in itertools.product(
                kernels, ({}, {"prob_a": make_list(pairs), "prob_b": make_list(pairs)})
            ):
                vectors = {"vectors_per_class": [2] * class_count, "support_vectors": make_list(6 * class_count)}
                vectors |= {"coefficients": weights(4 * pairs), "rho": make_list(pairs)}
                yield Case("SVMClassifier", [x], {**labels, **kernel, **vectors, **probabilities}, 2, ML)
        for kernel, one_class in itertools.product(kernels, (0, 1)):
            attributes = {**common, **kernel, "coefficients": weights(3), "rho": make_list(1), "one_class": one_class}
            yield Case("SVMRegressor", [x], {**attributes, "n_supports": 0}, domain=ML)
            yield Case("SVMRegressor", [x], {**attributes, "n_supports": 3, "support_vectors": make_list(9)}, domain=ML)


def build_model(case: Case) -> onnx.ModelProto:
    """A float input is a graph input. The others are initializers, since Python cannot feed every element type."""
    names = ["" if value is None else f"input_{i}" for i, value in enumerate(case.inputs)]
    tensors = [
        numpy_helper.from_array(np.asarray(value), name) for name, value in zip(names, case.inputs, strict=True) if name
    ]
    inputs = [helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors[:1] if t.data_type == t.FLOAT]
    outputs = [f"output_{i}" for i in range(case.output_count - case.skipped_outputs)]
    node = helper.make_node(
        case.op, names, [""] * case.skipped_outputs + outputs, domain=case.domain, **case.attributes
    )
    graph = helper.make_graph(
        [node], case.op, inputs, list(map(helper.make_empty_tensor_value_info, outputs)), tensors[len(inputs) :]
    )
    opsets = [helper.make_opsetid(*entry) for entry in (("", case.opset), (MICROSOFT, 1), (ML, case.ml_opset))]
    return helper.make_model(graph, opset_imports=opsets, ir_version=12)


def is_close(expected: np.ndarray, actual: np.ndarray, absolute_tolerance: float) -> bool:
    if expected.shape != actual.shape or expected.dtype != actual.dtype:
        return False
    if expected.dtype.kind == "f":
        return np.allclose(actual, expected, rtol=1e-3, atol=absolute_tolerance, equal_nan=True)
    if expected.dtype.itemsize == 1:
        # A tie may round to the neighbouring level.
        distances = np.abs(expected.astype(int) - actual)
        return distances.max() <= 1 and distances.mean() < 0.05
    return np.array_equal(expected, actual)


def judge_case(case: Case, directory: Path) -> tuple[str, str]:
    """Returns the outcome and its details."""
    model = build_model(case)
    feeds = {value.name: case.inputs[0] for value in model.graph.input}
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        expected = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:  # Its errors have no common base class.
        return "rejected by ONNX Runtime", str(error)[-120:].strip()
    onnx.save(model, directory / "model.onnx")
    command = [
        "build/native/graphlathe",
        "run",
        directory / "model.onnx",
        "--inputs",
        directory,
        "--outputs",
        directory,
    ]
    if feeds:
        onnx.save_tensor(numpy_helper.from_array(case.inputs[0]), directory / "input_0.pb")
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        is_rejected = process.returncode == 2 and "internal" not in process.stderr
        return "rejected" if is_rejected else "WRONG", process.stderr.partition("\n")[0]
    # Near zero, the probit of ONNX Runtime is the square root of a float32 rounding error.
    absolute_tolerance = 2e-3 if case.attributes.get("post_transform") in ("PROBIT", 4) else 2e-4
    for i, value in enumerate(expected):
        actual = numpy_helper.to_array(onnx.load_tensor(directory / f"output_{i}.pb"))
        if not is_close(value, actual, absolute_tolerance):
            attributes = {
                name: item
                for name, item in case.attributes.items()
                if not name.startswith("nodes_") and len(str(item)) < 40
            }
            return "WRONG", f"{attributes} output {i}: expected {value.ravel()[:6]}, actual {actual.ravel()[:6]}"
    return "equal", ""


def main() -> int:
    onnxruntime.set_default_logger_severity(4)
    generators = (
        generate_qlinear_cases, generate_linear_cases, generate_gather_cases, generate_sequence_cases,
        generate_standard_cases, generate_tree_cases, generate_predictor_cases,
    )  # fmt: skip
    outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    details: set[str] = set()
    for case in itertools.chain.from_iterable(generate() for generate in generators):
        if sys.argv[1:] and case.op not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as directory:
            outcome, detail = judge_case(case, Path(directory))
        outcomes[case.op][outcome] += 1
        if detail:
            details.add(f"{case.op} {outcome}: {detail}")
    print(*sorted(details), sep="\n")
    for op, counts in outcomes.items():
        print(f"{op}: {', '.join(f'{count} {outcome}' for outcome, count in counts.items())}")
    return 0 if outcomes and all(counts["equal"] and not counts["WRONG"] for counts in outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
