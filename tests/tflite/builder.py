"""Writes small TFLite models op by op, with the classes that TensorFlow generates from its schema."""

import zlib
from dataclasses import dataclass

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

TYPES = {"f4": "FLOAT32", "f2": "FLOAT16", "i4": "INT32", "u1": "UINT8", "i8": "INT64", "b1": "BOOL", "i2": "INT16"}
TYPES |= {"i1": "INT8", "c8": "COMPLEX64", "int4": "INT4", "resource": "RESOURCE"}
SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
CUSTOM = 32


def type_code(dtype: str) -> int:
    return getattr(schema.TensorType, TYPES[dtype])


def options(name: str, /, **fields):
    table = getattr(schema, f"{name}OptionsT")()
    for key, value in fields.items():
        assert hasattr(table, key), key
        setattr(table, key, value)
    return table


@dataclass
class Case:
    """A model, and what to expect of its conversion."""

    name: str
    model: bytes
    feeds: list[list[np.ndarray]]
    levels: int = 0  # How far integer results may be from TFLite's.
    tolerance: float = 2e-5  # For floats, as a share of the largest result.
    transposes: int | None = None  # At most, after the default passes.
    refused: str = ""  # Part of the message.
    xnnpack: bool = False  # Only that back end has the op.
    declares_shapes: bool = True


@dataclass(frozen=True)
class Tensor:
    index: int
    dtype: str
    quantization: tuple | None


class Graph:
    def __init__(self, net: "Net"):
        self.net = net
        self.table = schema.SubGraphT()
        self.table.tensors, self.table.inputs, self.table.outputs, self.table.operators = [], [], [], []
        self.index = len(net.model.subgraphs)
        net.model.subgraphs.append(self.table)

    def tensor(self, shape=(), dtype="f4", q=None, data=None, name=None, **fields) -> Tensor:
        """A negative size is dynamic. `q` is the scale and the zero point, or lists of them and their axis."""
        table = schema.TensorT()
        table.name = name or f"t{len(self.table.tensors)}"
        table.type, table.shape = type_code(dtype), [abs(size) for size in shape]
        if any(size < 0 for size in shape):
            table.shapeSignature = [max(size, -1) for size in shape]
        if q:
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = np.atleast_1d(q[0]).astype("f4")
            table.quantization.zeroPoint = np.broadcast_to(q[1], table.quantization.scale.shape).astype("i8")
            table.quantization.quantizedDimension = q[2] if len(q) > 2 else 0
        if data is not None:
            table.buffer = len(self.net.model.buffers)
            self.net.model.buffers.append(schema.BufferT())
            self.net.model.buffers[-1].data = np.frombuffer(data.tobytes(), "u1")
        for key, value in fields.items():
            setattr(table, key, value)
        self.table.tensors.append(table)
        return Tensor(len(self.table.tensors) - 1, dtype, q)

    def argument(self, shape, dtype="f4", q=None, **fields) -> Tensor:
        tensor = self.tensor(shape, dtype, q, **fields)
        self.table.inputs.append(tensor.index)
        return tensor

    def constant(self, values, dtype=None, q=None) -> Tensor:
        array = np.asarray(values)
        dtype = dtype or {"i": "i4", "f": "f4", "b": "b1"}[array.dtype.kind]
        return self.tensor(array.shape, dtype, q, array.astype(dtype))

    def weights(self, *shape, dtype="f4", q=None) -> Tensor:
        return self.constant(self.net.random(shape, dtype) / (2 if dtype[0] == "f" else 1), dtype, q)

    def op(self, name, inputs, table=None, *, to=None, custom=None, intermediates=()):
        """Plain values among the inputs become constants. `to` is one or a list of tensors or types."""
        inputs = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in inputs]
        if to is None:
            to = self.tensor((), inputs[0].dtype, inputs[0].quantization)
        outputs = [y if isinstance(y, Tensor) else self.tensor((), y) for y in (to if isinstance(to, list) else [to])]
        operator = schema.OperatorT()
        operator.opcodeIndex = self.net.code(name)
        operator.inputs = [x.index if x else -1 for x in inputs]
        operator.outputs = [y.index for y in outputs]
        operator.intermediates = [x.index for x in intermediates]
        if table and hasattr(schema.BuiltinOptions, type(table).__name__[:-1]):
            operator.builtinOptions = table
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
        elif table:
            operator.builtinOptions2 = table
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, type(table).__name__[:-1])
        if custom is not None:
            operator.customOptions = list(custom)
        self.table.operators.append(operator)
        return outputs if isinstance(to, list) else outputs[0]

    def returns(self, *outputs: Tensor) -> int:
        self.table.outputs = [y.index for y in outputs]
        return self.index


class Net(Graph):
    """A model and its main subgraph. Its random numbers follow from its name."""

    def __init__(self, name: str):
        self.name, self.rng = name, np.random.default_rng(zlib.crc32(name.encode()))
        self.model = schema.ModelT()
        self.model.version, self.model.subgraphs, self.model.buffers = 3, [], [schema.BufferT()]
        self.model.operatorCodes, self.codes, self.sources = [], [], []
        self.runs_twice = False
        super().__init__(self)

    def code(self, name: str) -> int:
        if name not in self.codes:
            table = schema.OperatorCodeT()
            table.builtinCode = getattr(schema.BuiltinOperator, name, CUSTOM)
            table.deprecatedBuiltinCode = min(table.builtinCode, 127)
            table.version = 2 if name == "BROADCAST_TO" else 1
            table.customCode = name if table.builtinCode == CUSTOM else None
            self.codes.append(name)
            self.model.operatorCodes.append(table)
        return self.codes.index(name)

    def random(self, shape, dtype="f4") -> np.ndarray:
        if dtype[0] == "f":
            return self.rng.standard_normal(shape).astype(dtype)
        low, high = {"b1": (0, 2), "u1": (0, 256), "i1": (-127, 128), "i2": (-30000, 30000)}.get(dtype, (-20, 20))
        return self.rng.integers(low, high, shape).astype(dtype)

    def input(self, *shape, dtype="f4", q=None, make=lambda x: x, **fields) -> Tensor:
        """A size of -n is dynamic: it is n in the first run and n + 1 in the second."""
        sizes = lambda run: [size if size >= 0 else run - size for size in shape]  # noqa: E731
        self.sources.append(lambda run: np.asarray(make(self.random(sizes(run), dtype)), dtype))
        return self.argument(shape, dtype, q, **fields)

    def given(self, *runs, dtype="i4") -> Tensor:
        """An input with these values in the first and the last run."""
        self.sources.append(lambda run: np.asarray(runs[min(run, len(runs) - 1)], dtype))
        self.runs_twice = self.runs_twice or len(runs) > 1
        return self.argument(np.shape(runs[0]), dtype)

    def file(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def case(self, *outputs: Tensor, **expectations) -> Case:
        self.returns(*outputs)
        is_dynamic = any(self.table.tensors[i].shapeSignature for i in self.table.inputs)
        feeds = [[source(run) for source in self.sources] for run in range(2 if is_dynamic or self.runs_twice else 1)]
        return Case(self.name, self.file(), feeds, declares_shapes=False, **expectations)
