"""Recurrent layers, subgraphs and variables."""

import itertools

import numpy as np
from builder import RELU, TANH, Graph, Net, options

BATCH, WIDTH, CELLS, PROJECTED = 2, 2, 3, 2


def lstm_weights(n, features, weights=None):
    """The 17 weights of one direction, and its two states."""
    weights = weights or n.weights
    outputs = PROJECTED if "projection" in features else CELLS
    gates = [gate > 0 or "coupled" not in features for gate in range(4)]
    inputs = [weights(CELLS, WIDTH) if has else None for has in gates]
    inputs += [weights(CELLS, outputs) if has else None for has in gates]
    inputs += [weights(CELLS) if has and "peephole" in features else None for has in gates[:3]]
    # Gates that stay open let the cell grow until it is clipped.
    inputs += [n.constant(n.random([CELLS]) + (2 if "clip" in features else 0)) if has else None for has in gates]
    inputs += [weights(PROJECTED, CELLS), n.weights(PROJECTED)] if "projection" in features else [None, None]
    norms = [n.weights(CELLS) if has and "norm" in features else None for has in gates]
    return inputs, [n.tensor([BATCH, size], isVariable=True) for size in (outputs, CELLS)], norms


def lstms():
    kinds = ["plain", "short", "clip", "peephole", "coupled", "projection clip", "norm peephole", "relu", "hybrid"]
    for features, is_time_major in itertools.product(kinds, [False, True]):
        n = Net(f"lstm {features} {is_time_major}")
        table = options("UnidirectionalSequenceLSTM", timeMajor=is_time_major)
        table.fusedActivationFunction = RELU if features == "relu" else TANH
        table.cellClip = 1.2 if "clip" in features else 10 if features == "short" else 0
        table.projClip = 0.4 if "clip" in features else 0
        quantized = (lambda *shape, n=n: n.weights(*shape, dtype="i1", q=(0.005, 0))) if features == "hybrid" else None
        weights, states, norms = lstm_weights(n, features, quantized)
        x = n.input(4, BATCH, WIDTH) if is_time_major else n.input(BATCH, 4, WIDTH)
        y = n.op("UNIDIRECTIONAL_SEQUENCE_LSTM", [x, *weights, *states, *norms], table)
        yield n.case(y, tolerance=0.02 if quantized else 1e-4)
    for features in ("plain", "peephole projection"):
        n = Net(f"two lstm steps {features}")
        weights, states, _ = lstm_weights(n, features)
        table = options("LSTM", fusedActivationFunction=TANH)
        yield n.case(*(n.op("LSTM", [n.input(BATCH, WIDTH), *weights, *states], table) for _ in range(2)))
    for features, merges in [("plain", True), ("peephole", False)]:
        n = Net(f"bidirectional lstm {features}")
        forward, backward = lstm_weights(n, features), lstm_weights(n, features)
        table = options(
            "BidirectionalSequenceLSTM", fusedActivationFunction=TANH, mergeOutputs=merges, timeMajor=merges
        )
        x = n.input(3, BATCH, WIDTH) if merges else n.input(BATCH, 3, WIDTH)
        inputs = [x, *forward[0], *backward[0], *forward[1], *backward[1], *[None] * 9]
        yield n.case(*n.op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, table, to=["f4"] * (2 - merges)))

    n = Net("integer lstm")
    weights = [n.weights(CELLS, size, dtype="i1", q=(0.005, 0)) for size in [WIDTH] * 4 + [CELLS] * 4]
    biases = [n.constant(n.random([CELLS]) * 5000, "i4", (0.02 * 0.005, 0)) for _ in range(4)]
    hidden = (1 / 128, 0)
    states = [n.tensor([BATCH, CELLS], *kind, isVariable=True) for kind in [("i1", hidden), ("i2", (2**-12, 0))]]
    inputs = [n.input(BATCH, 4, WIDTH, dtype="i1", q=(0.02, 5)), *weights, *[None] * 3, *biases, None, None, *states]
    within = [n.tensor([0]) for _ in range(4)] + [n.tensor([0], "i1", hidden)]
    table = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, cellClip=10)
    y = n.op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs + [None] * 4, table, to=n.tensor((), "i1", hidden), intermediates=within
    )
    yield n.case(y, levels=2)


def rnns():
    def layer(n):
        return [
            n.weights(CELLS, WIDTH),
            n.weights(CELLS, CELLS),
            n.weights(CELLS),
            n.tensor([BATCH, CELLS], isVariable=True),
        ]

    n = Net("rnn")
    x = n.input(BATCH, 3, WIDTH)
    both = options("BidirectionalSequenceRNN", fusedActivationFunction=TANH, mergeOutputs=True)
    yield n.case(
        n.op("RNN", [n.input(BATCH, WIDTH), *layer(n)], options("RNN", fusedActivationFunction=RELU)),
        n.op("UNIDIRECTIONAL_SEQUENCE_RNN", [x, *layer(n)], options("SequenceRNN", fusedActivationFunction=TANH)),
        n.op("BIDIRECTIONAL_SEQUENCE_RNN", [x, *layer(n), *layer(n), None, None, None], both),
    )


def subgraphs():
    n = Net("if")
    taken, other = Graph(n), Graph(n)
    a, b = taken.argument([3]), taken.argument([3])
    taken.returns(taken.op("MUL", [a, b], options("Mul")), a)
    a, b = other.argument([3]), other.argument([3])
    other.returns(other.op("NEG", [b]), other.constant([1.0, 2.0, 3.0]))
    table = options("If", thenSubgraphIndex=taken.index, elseSubgraphIndex=other.index)
    yield n.case(*n.op("IF", [n.given([True], [False], dtype="b1"), n.input(3), n.weights(3)], table, to=["f4"] * 2))

    n = Net("while")
    test, body = Graph(n), Graph(n)
    kinds = [([], "i4"), ([], "i4"), ([1, 2], "f4"), ([2, 2], "f4"), ([-1, 2], "f4")]
    count, limit, *_ = (test.argument(*kind) for kind in kinds)
    test.returns(test.op("LESS", [count, limit], to="b1"))
    count, limit, state, weights, rows = (body.argument(*kind) for kind in kinds)
    state = body.op("FULLY_CONNECTED", [state, weights, None], options("FullyConnected"))
    rows = body.op("CONCATENATION", [rows, state], options("Concatenation"))
    body.returns(body.op("ADD", [count, 1], options("Add")), limit, state, weights, rows)
    table = options("While", condSubgraphIndex=test.index, bodySubgraphIndex=body.index)
    x = n.input(1, 2)
    results = n.op("WHILE", [0, n.given(3, 0), x, n.weights(2, 2), x], table, to=[n.tensor(*kind) for kind in kinds])
    yield n.case(results[0], results[2], results[4])

    n = Net("composite")
    inner = Graph(n)
    inner.returns(inner.op("TANH", [inner.argument([3])]))
    table = options(
        "StableHLOComposite", name="vendor.tanh", decompositionSubgraphIndex=inner.index, compositeAttributes=[]
    )
    yield n.case(n.op("STABLEHLO_COMPOSITE", [n.input(3)], table))

    for name in ("IF", "STABLEHLO_COMPOSITE"):
        n = Net(f"{name} that runs itself")
        x = n.given(True, dtype="b1")
        y = n.op(name, [x, x], options("If")) if name == "IF" else n.op(name, [x], options("StableHLOComposite"))
        yield n.case(y, refused="more than 64 deep")
    n = Net("subgraphs that double at each level")
    levels = [n] + [Graph(n) for _ in range(30)]
    for graph in levels:
        x = y = n.input(1) if graph is n else graph.argument([1])
        for _ in range(0 if graph is levels[-1] else 2):
            y = graph.op(
                "STABLEHLO_COMPOSITE", [x], options("StableHLOComposite", decompositionSubgraphIndex=graph.index + 1)
            )
        graph.returns(y)
    yield n.case(y, refused="call each other too often")


def variables():
    for changes in (False, True):
        n = Net(f"variable that {'changes' if changes else 'stays'}")
        start, table = Graph(n), options("VarHandle", container="", sharedName="v")
        start.op("ASSIGN_VARIABLE", [start.op("VAR_HANDLE", [], table, to="resource"), np.array([1.0, 2.0])], to=[])
        n.op("CALL_ONCE", [], options("CallOnce", initSubgraphIndex=start.index), to=[])
        handle = n.op("VAR_HANDLE", [], table, to="resource")
        y = n.op("ADD", [n.input(2), n.op("READ_VARIABLE", [handle], to=n.tensor([2]))], options("Add"))
        if changes:
            n.op("ASSIGN_VARIABLE", [handle, y], to=[])
        yield n.case(y, refused="changes a variable as it runs" * changes)


def unsupported():
    n = Net("unsupported ops")
    branch, unreached = Graph(n), Graph(n)
    branch.returns(branch.op("SVDF", [branch.argument([1])]))
    unreached.returns(unreached.op("SKIP_GRAM", [unreached.argument([1])]))
    x = n.op("FlexErf", [n.op("SVDF", [n.input(1)])])
    y = n.op("IF", [True, x], options("If", thenSubgraphIndex=branch.index, elseSubgraphIndex=branch.index))
    yield n.case(y, refused="unsupported ops: FlexErf (1), SVDF (2)\n")


GROUPS = [lstms, rnns, subgraphs, variables, unsupported]
