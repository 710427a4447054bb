"""Each kind of quantization, and the other ways to store weights."""

import itertools

import numpy as np
from builder import RELU, RELU6, SAME, VALID, Net, options, schema

# The scale and the zero point of inputs, and of results.
ACTIVATIONS = {"u1": [(0.02, 120), (0.031, 100)], "i1": [(0.02, -8), (0.031, -28)], "i2": [(1e-4, 0), (1.3e-4, 0)]}


def filters(n, dtype, shape, axis, is_per_channel):
    """Weights and a bias for quantized inputs."""
    scales = n.rng.uniform(0.002, 0.004, shape[axis] if is_per_channel else 1)
    weights = n.weights(*shape, dtype="u1" if dtype == "u1" else "i1", q=(scales, 131 * (dtype == "u1"), axis))
    bias_scales = np.float32(scales) * np.float32(ACTIVATIONS[dtype][0][0])
    return weights, n.constant(n.random([shape[axis]]) / bias_scales, "i8" if dtype == "i2" else "i4", (bias_scales, 0))


def quantized_products():
    for dtype, is_per_channel in [("u1", False), ("i1", False), ("i1", True), ("i2", True)]:
        n = Net(f"quantized products {dtype} {is_per_channel}")
        given, wanted = ACTIVATIONS[dtype]
        x, window = n.input(1, 4, 4, 3, dtype=dtype, q=given), dict(padding=SAME, strideH=2, strideW=2)
        conv = options("Conv2D", fusedActivationFunction=RELU6, **window)
        depthwise = options("DepthwiseConv2D", depthMultiplier=2, fusedActivationFunction=RELU, **window)
        ops = [
            ("CONV_2D", [x, *filters(n, dtype, (4, 3, 3, 3), 0, is_per_channel)], conv),
            ("DEPTHWISE_CONV_2D", [x, *filters(n, dtype, (1, 3, 3, 6), 3, is_per_channel)], depthwise),
        ]
        for keeps in (False, True):
            table = options("FullyConnected", keepNumDims=keeps)
            ops.append(("FULLY_CONNECTED", [x, *filters(n, dtype, (2, 3), 0, is_per_channel)], table))
        weights, bias = filters(n, dtype, (2, 2, 2, 3), 0, is_per_channel)
        ops.append(("TRANSPOSE_CONV", [[1, 8, 8, 2], weights, x, bias], options("TransposeConv", **window)))
        if dtype != "u1":
            ops.append(("BATCH_MATMUL", [x, x], options("BatchMatMul", adjY=True)))
        # TFLite's 16-bit kernels keep only 16 bits of the factor between the scales.
        yield n.case(*(n.op(*op, to=n.tensor((), dtype, wanted)) for op in ops), levels=2 if dtype == "i2" else 1)


def quantized_ops():
    pool = options("Pool2D", padding=SAME, strideH=2, strideW=2, filterHeight=3, filterWidth=3)
    for dtype, (given, wanted) in ACTIVATIONS.items():
        n = Net(f"quantized arithmetic {dtype}")
        x, y = n.input(1, 3, 3, 2, dtype=dtype, q=given), n.weights(2, dtype=dtype, q=wanted)
        ops = [(name, [x, y], options(name.title(), fusedActivationFunction=RELU)) for name in ("ADD", "SUB", "MUL")]
        ops += [("MEAN", [x, [1, 2]], options("Reducer")), ("RELU", [x]), ("RELU6", [x])]
        ops += [("LEAKY_RELU", [x], options("LeakyRelu", alpha=0.2)), ("QUANTIZE", [x])]
        if dtype != "i2":
            ops += [("HARD_SWISH", [x]), ("PRELU", [x, y]), ("SUM", [x, [3]], options("Reducer"))]
        if dtype == "u1":
            ops += [
                ("CONCATENATION", [x, n.input(1, 3, 3, 1, dtype=dtype, q=wanted)], options("Concatenation", axis=3))
            ]
        if dtype == "i1":
            ops += [("SQUARED_DIFFERENCE", [x, y]), ("ABS", [x]), ("EXP", [x]), ("GELU", [x], options("Gelu"))]
        yield n.case(*(n.op(*op, to=n.tensor((), dtype, wanted)) for op in ops), levels=1)

        n = Net(f"quantized pools {dtype}")
        x = n.input(1, 4, 3, 2, dtype=dtype, q=given)
        resized = n.op("RESIZE_BILINEAR", [x, [8, 6]], options("ResizeBilinear", halfPixelCenters=True))
        yield n.case(n.op("AVERAGE_POOL_2D", [x], pool), resized, levels=1)

        n = Net(f"quantized moves {dtype}")
        x = n.input(1, 2, 2, 4, dtype=dtype, q=given)
        ops = [("MAX_POOL_2D", [x], pool), ("PAD", [x, [[0, 0], [1, 0], [0, 1], [0, 0]]]), ("RESHAPE", [x, [4, 4]])]
        ops += [("TRANSPOSE", [x, [0, 3, 1, 2]]), ("CONCATENATION", [x, x], options("Concatenation", axis=1))]
        ops += [("RESIZE_NEAREST_NEIGHBOR", [x, [4, 2]], options("ResizeNearestNeighbor")), ("MAXIMUM", [x, x])]
        ops += [("GATHER", [x, [1]], options("Gather", axis=3)), ("REDUCE_MAX", [x, [1]], options("Reducer"))]
        if dtype != "i2":
            ops += [("DEPTH_TO_SPACE", [x], options("DepthToSpace", blockSize=2))]
            ops += [("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2))]
            ops += [("SPACE_TO_BATCH_ND", [x, [2, 2], [[1, 1], [0, 0]]])]
        if dtype == "i2":
            del ops[1]  # ONNX Runtime cannot pad 16-bit integers.
        real = n.op("DEQUANTIZE", [x], to="f4")
        again = n.op("QUANTIZE", [real], to=n.tensor((), dtype, wanted))
        yield n.case(*(n.op(*op) for op in ops), real, again)

    for dtype, middle in [("u1", 128), ("i1", 0)]:
        n = Net(f"quantized curves {dtype}")
        x = n.input(3, 4, dtype=dtype, q=ACTIVATIONS[dtype][0])
        unit, signed = (1 / 256, middle - 128), (1 / 128, middle)
        ops = [("LOGISTIC", None, unit), ("SOFTMAX", options("Softmax", beta=1.0), unit), ("TANH", None, signed)]
        ops += [("L2_NORMALIZATION", options("L2Norm"), signed), ("LOG_SOFTMAX", None, (1 / 16, middle + 127))]
        outputs = [n.op(name, [x], table, to=n.tensor((), dtype, q)) for name, table, q in ops]
        other = n.tensor((), "i1" if dtype == "u1" else "u1", (0.02, 120 - middle))
        yield n.case(*outputs, n.op("QUANTIZE", [x], to=other), levels=1)


def dynamic_range():
    """TFLite rounds the inputs of these ops as it runs, so it is less exact than the converted model."""
    window = dict(padding=VALID, strideH=1, strideW=1)
    for kind in ("per tensor", "per channel", "declared uint8"):
        n = Net(f"dynamic range {kind}")

        def weights(shape, axis, n=n, kind=kind):
            scales = n.rng.uniform(0.002, 0.004, shape[axis] if kind == "per channel" else 1)
            return n.tensor(shape, "u1" if "uint8" in kind else "i1", (scales, 0, axis), n.random(shape, "i1"))

        x = n.input(1, 3, 3, 4)
        outputs = [
            n.op("CONV_2D", [x, weights((3, 2, 2, 4), 0), n.weights(3)], options("Conv2D", **window)),
            n.op("FULLY_CONNECTED", [x, weights((3, 4), 0), n.weights(3)], options("FullyConnected")),
            n.op("EMBEDDING_LOOKUP", [n.given([2, 0]), weights((3, 4), 0)], to="f4"),
        ]
        if kind == "per channel":
            table = options("DepthwiseConv2D", depthMultiplier=1, **window)
            outputs.append(n.op("DEPTHWISE_CONV_2D", [x, weights((1, 2, 2, 4), 3), n.weights(4)], table))
        if kind == "per tensor":
            outputs.append(n.op("BATCH_MATMUL", [x, weights((4, 2), 0)], options("BatchMatMul")))
        yield n.case(*outputs, tolerance=0.02)


def stored_weights():
    conv = options("Conv2D", padding=VALID, strideH=1, strideW=1)
    for dtype, q in [("f2", None), ("i1", ([0.01, 0.02] * 6, 0, 0))]:
        n = Net(f"dequantized weights {dtype}")
        weights = n.op("DEQUANTIZE", [n.weights(12, 3, 3, 10, dtype=dtype, q=q)], to="f4")
        bias = n.op("DEQUANTIZE", [n.weights(12, dtype="f2")], to="f4")
        yield n.case(n.op("CONV_2D", [n.input(1, 3, 3, 10), weights, bias], conv), transposes=1)

    n = Net("4-bit weights")
    given, wanted = ACTIVATIONS["i1"]
    weights = n.tensor([3, 4], "int4", (0.05, 0), n.random([6], "u1"))
    inputs = [n.input(2, 4, dtype="i1", q=given), weights, None]
    yield n.case(n.op("FULLY_CONNECTED", inputs, options("FullyConnected"), to=n.tensor((), "i1", wanted)), levels=1)

    n = Net("weights past the flatbuffer")
    case = n.case(n.op("MUL", [n.input(300), n.weights(300)], options("Mul")))
    buffer = n.model.buffers[1]
    data, buffer.data, buffer.offset, buffer.size = buffer.data.tobytes(), None, 512, buffer.data.size
    case.model = n.file().ljust(buffer.offset, b"\0") + data
    yield case

    n = Net("blockwise quantization")
    weights = n.weights(2, 4, dtype="i1", q=(1.0, 0))
    details = n.table.tensors[weights.index].quantization
    details.detailsType, details.details = schema.QuantizationDetails.CustomQuantization, schema.CustomQuantizationT()
    yield n.case(n.op("DEQUANTIZE", [weights], to="f4"), refused="quantized by blocks")


def sparse(n, dense, order, blocks, compressed, index_type):
    """`blocks` gives the size of a block for some axes; `order` and `compressed` go by level."""
    split = [
        part for axis, size in enumerate(dense.shape) for part in (size // blocks.get(axis, 1), blocks.get(axis, 1))
    ]
    axes = [2 * axis for axis in range(dense.ndim)] + [2 * axis + 1 for axis in blocks]
    spare = [axis for axis in range(2 * dense.ndim) if axis not in axes]
    tree = dense.reshape(split).transpose([axes[level] for level in order] + spare)
    table = schema.SparsityParametersT()
    table.traversalOrder, table.blockMap, table.dimMetadata = order, list(blocks), []
    nodes = [tree]
    for depth in range(len(order)):
        level = schema.DimensionMetadataT()
        kept = [[i for i, child in enumerate(node) if depth not in compressed or child.any()] for node in nodes]
        if depth in compressed:
            level.format = schema.DimensionType.SPARSE_CSR
            level.arraySegmentsType = level.arrayIndicesType = getattr(schema.SparseIndexVector, index_type)
            level.arraySegments, level.arrayIndices = (getattr(schema, f"{index_type}T")() for _ in range(2))
            level.arraySegments.values = [0, *itertools.accumulate(map(len, kept))]
            level.arrayIndices.values = list(itertools.chain(*kept))
        else:
            level.denseSize = tree.shape[depth]
        table.dimMetadata.append(level)
        nodes = [node[i] for node, indices in zip(nodes, kept, strict=True) for i in indices]
    return n.tensor(dense.shape, dense.dtype.str[1:], data=np.array(nodes), sparsity=table)


def sparse_weights():
    layouts = [([0, 1], {}, {1}, "Int32Vector", "f4"), ([1, 0], {}, {0, 1}, "Uint8Vector", "f2")]
    layouts += [([0, 1, 2], {1: 4}, {1}, "Uint16Vector", "f4"), ([0, 1, 2, 3], {0: 2, 1: 2}, {1}, "Uint8Vector", "f4")]
    for *layout, dtype in layouts:
        n = Net(f"sparse weights {layout[:3]}")
        dense = n.random([4, 8], dtype) * (n.rng.random([4, 8]) < 0.2)
        weights = n.op("DENSIFY", [sparse(n, dense, *layout)])
        if dtype == "f2":
            weights = n.op("DEQUANTIZE", [weights], to="f4")
        yield n.case(n.op("ADD", [n.input(8), weights], options("Add")))


GROUPS = [quantized_products, quantized_ops, dynamic_range, stored_weights, sparse_weights]
