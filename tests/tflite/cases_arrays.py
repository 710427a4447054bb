"""Elementwise ops, products, reductions, and the ops that move elements."""

import itertools

import numpy as np
from builder import RELU, RELU6, Net, options, type_code


def nonzero(x):
    return np.where(x == 0, 3, x)


def elementwise():
    unary = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1"
    for name in f"{unary} ROUND SIGN SIN SQUARE TANH ZEROS_LIKE".split():
        n = Net(name)
        yield n.case(n.op(name, [n.given([[-7, -2.5, -1.5, -0.3, 0], [0.4, 0.5, 1.5, 2.9, 6.5]], dtype="f4")]))
    for name in ("LOG", "SQRT", "RSQRT"):
        n = Net(name)
        yield n.case(n.op(name, [n.input(5, make=np.abs)]))
    tables = [("LEAKY_RELU", options("LeakyRelu", alpha=0.3)), ("L2_NORMALIZATION", options("L2Norm"))]
    tables += [("GELU", options("Gelu", approximate=flag)) for flag in (False, True)]
    tables += [("SOFTMAX", options("Softmax", beta=beta)) for beta in (1.0, 0.4)]
    tables += [("FAKE_QUANT", options("FakeQuant", min=-1.1, max=0.8, numBits=4))]
    for i, (name, table) in enumerate(tables):
        n = Net(f"{name} {i}")
        yield n.case(n.op(name, [n.input(2, 2, 4, make=lambda x: x * [[2], [0]])], table))
    n = Net("PRELU")
    yield n.case(n.op("PRELU", [n.input(1, 2, 2, 3), n.weights(1, 1, 3)]))

    binary = "ADD SUB MUL DIV MAXIMUM MINIMUM SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD".split()
    for name, dtype in itertools.product(binary, ["f4", "i4"]):
        n = Net(f"{name} {dtype}")
        inputs = [n.input(3, 1, 4, dtype=dtype), n.input(2, 1, dtype=dtype, make=nonzero)]
        outputs = [n.op(name, inputs, options(name.title()) if len(name) == 3 else None)]
        if len(name) == 3:
            outputs += [n.op(name, inputs, options(name.title(), fusedActivationFunction=f)) for f in (RELU, RELU6)]
        yield n.case(*outputs)
    for dtype in ("f4", "i4"):
        n = Net(f"POW {dtype}")
        yield n.case(n.op("POW", [n.input(4, dtype=dtype), n.constant([2, 3, 1, 2], dtype)]))
    n = Net("ADD_N")
    yield n.case(n.op("ADD_N", [n.input(3) for _ in range(3)]))
    n = Net("ATAN2")
    pairs = np.array(list(itertools.product([-2.0, -0.0, 0.0, 0.5], repeat=2)))
    yield n.case(n.op("ATAN2", [n.given(pairs[:, i], dtype="f4") for i in (0, 1)]))

    for dtype in ("f4", "i8"):
        n = Net(f"comparisons {dtype}")
        inputs = [n.given([[1], [2]], dtype=dtype), n.given([0, 1, 2], dtype=dtype)]
        names = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL".split()
        yield n.case(*(n.op(name, inputs, to="b1") for name in names))
    n = Net("logic")
    a, b = n.given([[False], [True]], dtype="b1"), n.given([False, True], dtype="b1")
    yield n.case(n.op("LOGICAL_AND", [a, b]), n.op("LOGICAL_OR", [a, b]), n.op("LOGICAL_NOT", [a]))
    for dtype in ("f4", "b1", "i1"):
        n = Net(f"select {dtype}")
        inputs = [n.given([True, False, False], dtype="b1"), n.input(3, 3, dtype=dtype), n.input(3, 3, dtype=dtype)]
        yield n.case(*(n.op(name, inputs, to=dtype) for name in ("SELECT", "SELECT_V2")))
    n = Net("CAST")
    x = n.given([-2.7, 0, 0.4, 3.9], dtype="f4")
    yield n.case(
        *(n.op("CAST", [x], to=t) for t in ("i4", "b1", "i8")),
        n.op("CAST", [n.input(3, dtype="u1", q=(0.5, 3))], to="f4"),
    )


def products():
    for shape, keeps, has_bias in [
        ((-2, 4), False, True),
        ((2, 3, 2), False, False),
        ((-1, 3, 4), True, True),
        ((4,), True, False),
        ((2, 8), False, True),
    ]:
        n = Net(f"fully connected {shape}")
        table = options("FullyConnected", keepNumDims=keeps, fusedActivationFunction=RELU * has_bias)
        inputs = [n.input(*shape), n.weights(3, 4), n.weights(3) if has_bias else None]
        yield n.case(n.op("FULLY_CONNECTED", inputs, table), transposes=0)
    for left, right in itertools.product([False, True], repeat=2):
        n = Net(f"batched product {left} {right}")
        a, b = n.input(2, 1, *[2, 3][:: -1 if left else 1]), n.input(3, *[3, 4][:: -1 if right else 1])
        yield n.case(n.op("BATCH_MATMUL", [a, b], options("BatchMatMul", adjX=left, adjY=right)))


def reductions():
    names = "MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD".split()
    for axes, keeps, dtype in [([1, -1, 1], False, "f4"), (0, True, "f4"), ([], False, "f4"), ([1], False, "i4")]:
        n = Net(f"reductions {axes} {dtype}")
        x, table = n.input(2, 3, 2, dtype=dtype), options("Reducer", keepDims=keeps)
        yield n.case(*(n.op(name, [x, n.constant(axes, "i4")], table) for name in names))
    n = Net("any and all")
    x = n.given([[False, False], [False, True], [True, True]], dtype="b1")
    yield n.case(*(n.op(name, [x, 1], options("Reducer")) for name in ("REDUCE_ANY", "REDUCE_ALL")))
    n = Net("reduction over given axes")
    yield n.case(
        n.op("SUM", [n.input(2, 2), n.given([0])], options("Reducer")), refused="must be a few constant integers"
    )
    n = Net("arg max, arg min and top k")
    x = n.given([[1, 3, 3, 0], [2, 0, 1, 0]], dtype="f4")
    yield n.case(
        n.op("ARG_MAX", [x, -1], options("ArgMax", outputType=type_code("i4")), to="i4"),
        n.op("ARG_MIN", [x, [0]], options("ArgMin", outputType=type_code("i8")), to="i8"),
        *n.op("TOPK_V2", [x, 3], to=["f4", "i4"]),
        *n.op("TOPK_V2", [x, n.given(1, 2)], to=["f4", "i4"]),
    )
    n = Net("CUMSUM")
    x, flags = n.input(2, 3), itertools.product([False, True], repeat=2)
    yield n.case(*(n.op("CUMSUM", [x, -1], options("Cumsum", exclusive=e, reverse=r)) for e, r in flags))
    n = Net("segments")
    x, ids = n.input(4, 2), n.given([2, -1, 0, 2])
    unsorted = [n.op(f"UNSORTED_SEGMENT_{name}", [x, ids, 4]) for name in ("SUM", "PROD")]
    unsorted.append(n.op("UNSORTED_SEGMENT_PROD", [n.given([2, 3, 5, 7]), [2, -1, 0, 2], 3]))
    yield n.case(n.op("SEGMENT_SUM", [x, n.given([0, 0, 1, 2], [0, 1, 1, 1])]), *unsorted)


def shapes():
    n = Net("reshapes")
    x = n.input(-2, 1, 3, 1)
    yield n.case(
        n.op("RESHAPE", [x, [3, -1]]),
        n.op("RESHAPE", [x], options("Reshape", newShape=[-1])),
        n.op("RESHAPE", [x, n.given([3, 2], [1, 9])]),
        n.op("RESHAPE", [n.input(1)], options("Reshape", newShape=[0])),
        n.op("SQUEEZE", [x], options("Squeeze", squeezeDims=[-1])),
        n.op("SQUEEZE", [n.input(1, 2, 1)], options("Squeeze")),
        n.op("EXPAND_DIMS", [x, -2]),
        n.op("TRANSPOSE", [x, [2, 0, -1, 1]]),
    )
    n = Net("sizes")
    x = n.input(-2, 3)
    shape = n.op("SHAPE", [x], options("Shape", outType=type_code("i4")), to="i4")
    yield n.case(
        shape,
        n.op("SHAPE", [x], options("Shape", outType=type_code("i8")), to="i8"),
        n.op("RANK", [x], to="i4"),
        n.op("FILL", [shape, 1.5], to="f4"),
        n.op("BROADCAST_TO", [n.input(3), shape]),
        n.op("BROADCAST_ARGS", [shape, n.given([4, 1, 1])]),
        n.op("TILE", [x, [2, 2]]),
        n.op("RANGE", [7, n.given(0, 3), -2]),
        n.op("RANGE", [n.given(0.5, dtype="f4"), 2.0, 0.5]),
    )
    n = Net("joins and splits")
    x, y = n.input(-2, 6), n.input(-2, 6)
    yield n.case(
        n.op("CONCATENATION", [x, y, x], options("Concatenation", axis=-1)),
        n.op("PACK", [x, y], options("Pack", valuesCount=2, axis=-2)),
        *n.op("SPLIT", [-1, x], options("Split", numSplits=2), to=["f4"] * 2),
        *n.op("SPLIT_V", [x, [1, -1, 2], 1], options("SplitV", numSplits=3), to=["f4"] * 3),
        *n.op("SPLIT_V", [x, [4, 2], 1], options("SplitV", numSplits=2), to=["f4"] * 2),
        *n.op("UNPACK", [n.input(2, 3)], options("Unpack", num=3, axis=-1), to=["f4"] * 3),
    )
    n = Net("an interface that repeats itself")
    x = n.input(2, name="serving_default_x:0")
    y = n.op("NEG", [x], to=n.tensor(name="a;b"))
    yield n.case(y, x, n.constant([1, 2]), n.op("RESHAPE", [y, [2]]))


def slices():
    masks = ["beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkAxisMask"]
    s = np.s_
    items = [s[1:3], s[:, ::-1], s[-1], s[..., 1], s[None, 1, ..., None], s[2:0:-1, 0, -3::2], s[:, None, -1, :-1]]
    items += [s[0, 1, 2], s[-9:9, 9:-9:-2], s[..., None, ::3], s[2:1], s[1, ..., None, 0], s[:, -9::-1]]
    for item in items:
        entries = item if isinstance(item, tuple) else (item,)
        begin, end, strides, bits = [], [], [], dict.fromkeys(masks, 0)
        for i, entry in enumerate(entries):
            is_range, is_index = isinstance(entry, slice), isinstance(entry, int)
            begin.append(entry if is_index else (entry.start or 0) if is_range else 0)
            end.append(entry + 1 if is_index else (entry.stop or 0) if is_range else 0)
            strides.append((entry.step or 1) if is_range else 1)
            edges = [is_range and entry.start is None, is_range and entry.stop is None]
            for mask, is_set in zip(masks, [*edges, entry is ..., entry is None, is_index], strict=True):
                bits[mask] |= is_set << i
        n = Net(f"strided slice {begin} {end} {strides} {list(bits.values())}")
        x, table = n.input(3, 3, 4), options("StridedSlice", **bits)
        bounds = [(begin, end), (n.given(begin), n.given(end))]
        yield n.case(*(n.op("STRIDED_SLICE", [x, *pair, strides], table) for pair in bounds))
    n = Net("strided slice that drops an axis at its edge")
    yield n.case(
        n.op("STRIDED_SLICE", [n.input(3), [1], [2], [1]], options("StridedSlice", beginMask=1, shrinkAxisMask=1))
    )
    n = Net("strided slice with an offset")
    yield n.case(n.op("STRIDED_SLICE", [n.input(6), n.given([1], [3]), [2], [1]], options("StridedSlice", offset=True)))
    n = Net("slices")
    x = n.input(-3, 4)
    yield n.case(n.op("SLICE", [x, [1, 1], [-1, 2]]), n.op("SLICE", [x, n.given([0, 2]), n.given([2, -1], [-1, 1])]))
    n = Net("updates")
    yield n.case(n.op("DYNAMIC_UPDATE_SLICE", [n.input(3, 4), n.input(2, 2), n.given([1, 1], [-4, 9])]))
    n = Net("reversals")
    x = n.input(2, 3, 4)
    yield n.case(
        n.op("REVERSE_V2", [x, [1, 2]]),
        n.op("REVERSE_SEQUENCE", [x, n.given([2, 3])], options("ReverseSequence", seqDim=1, batchDim=0)),
        n.op("REVERSE_SEQUENCE", [x, n.given([2, 4, 1])], options("ReverseSequence", seqDim=2, batchDim=1)),
    )
    n = Net("padding")
    x, amounts = n.input(-3, 3), [[1, 2], [2, 0]]
    mirrored = [n.op("MIRROR_PAD", [x, amounts], options("MirrorPad", mode=mode)) for mode in (0, 1)]
    yield n.case(n.op("PAD", [x, amounts]), n.op("PADV2", [x, n.given(amounts), [2.5]]), *mirrored)


def indexing():
    for axis, batch, shape in [(0, 0, []), (-1, 0, [2, 2]), (1, 1, [2, 3]), (2, 1, [2, 1, 2]), (2, -1, [2, 3, 2])]:
        n = Net(f"gather {axis} {batch}")
        indices = n.given(n.rng.integers(0, 2, shape))
        yield n.case(n.op("GATHER", [n.input(2, 3, 2, 2), indices], options("Gather", axis=axis, batchDims=batch)))
    n = Net("lookups")
    yield n.case(
        n.op("GATHER_ND", [n.input(2, 3, 2), n.given([[1, 2], [0, 1]])]),
        n.op("EMBEDDING_LOOKUP", [n.given([2, 0]), n.weights(3, 4)], to="f4"),
    )
    n = Net("one hot")
    indices = n.given([[0, 2], [-1, 5]])
    yield n.case(*(n.op("ONE_HOT", [indices, 3, 2.0, -1.0], options("OneHot", axis=a), to="f4") for a in (-1, 0, 1)))
    n = Net("scatters")
    table = options("SparseToDense")
    yield n.case(
        n.op("SCATTER_ND", [n.given([[2], [0], [2]]), n.input(3, 2), [4, 2]], to="f4"),
        *(n.op("SCATTER_ND", [[[0, 1], [1, last]], n.input(2), [2, 2]], to="f4") for last in (0, 1)),
        n.op("SCATTER_ND", [[[1], [1]], n.input(2), [2]], to="f4"),
        n.op("SPARSE_TO_DENSE", [n.given([[0, 1], [1, 2]]), [2, 3], n.input(2), 7.0], table, to="f4"),
        n.op("SPARSE_TO_DENSE", [n.given([1, 3]), [5], [1, 2], 0], table, to="i4"),
    )
    n = Net("searches")
    mask = n.given([[True, False], [True, True]], [[False, False], [False, True]], dtype="b1")
    unique = n.op("UNIQUE", [n.given([4, 1, 4, 0, 1], [3, 3, 3, 3, 2])], options("Unique"), to=["i4", "i4"])
    yield n.case(n.op("WHERE", [mask], to="i8"), *unique)
    n = Net("diagonals")
    diagonal = n.input(2, 2)
    matrices = [n.op("MATRIX_SET_DIAG", [n.input(2, *shape), diagonal]) for shape in [(2, 3), (3, 2)]]
    yield n.case(n.op("MATRIX_DIAG", [diagonal]), *matrices)


def spectra():
    for shape, lengths in [((-2, 1, 6), [1, 8]), ((3, 9), [4, 8])]:
        n = Net(f"spectrum {lengths}")
        spectrum = n.op("RESHAPE", [n.op("RFFT2D", [n.input(*shape), lengths], to="c8"), [-1, 5]])
        yield n.case(*(n.op(name, [spectrum], to="f4") for name in ("COMPLEX_ABS", "REAL", "IMAG", "CAST")))
    n = Net("a complex output")
    yield n.case(n.op("RFFT2D", [n.input(1, 4), [1, 4]], to="c8"), refused="is complex")
    n = Net("complex arithmetic")
    spectrum = n.op("CAST", [n.input(4)], to="c8")
    yield n.case(n.op("REAL", [n.op("MUL", [spectrum, spectrum])], to="f4"), refused="not supported on complex numbers")


GROUPS = [elementwise, products, reductions, shapes, slices, indexing, spectra]
