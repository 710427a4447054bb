"""Directories of input_N.pb and output_N.pb, as in ONNX's own test data."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from .failure import CheckFailure
from .graphs import get_required_inputs
from .oracle import Feed

# For each kind of TypeProto: its message class, the conversion from the message, and the conversion to it.
CODECS = {
    "tensor_type": (
        onnx.TensorProto,
        numpy_helper.to_array,
        lambda value, name: numpy_helper.from_array(np.asarray(value), name),
    ),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list, numpy_helper.from_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional, numpy_helper.from_optional),
}


def write_values(declarations: Sequence[onnx.ValueInfoProto], values: Sequence, directory: Path, prefix: str) -> None:
    for index, (declaration, value) in enumerate(zip(declarations, values, strict=True)):
        message_class, _, encode = CODECS[declaration.type.WhichOneof("value")]
        message = value if isinstance(value, message_class) else encode(value, declaration.name)
        (directory / f"{prefix}_{index}.pb").write_bytes(message.SerializeToString())


def read_values(declarations: Sequence[onnx.ValueInfoProto], directory: Path, prefix: str) -> list:
    values = []
    for index, declaration in enumerate(declarations):
        message_class, decode, _ = CODECS[declaration.type.WhichOneof("value")]
        try:
            values.append(decode(message_class.FromString((directory / f"{prefix}_{index}.pb").read_bytes())))
        except Exception as error:
            raise CheckFailure(f"{prefix}_{index}.pb: {type(error).__name__}") from None
    return values


def write_inputs(graph: onnx.GraphProto, feed: Feed, directory: Path) -> None:
    inputs = get_required_inputs(graph)
    write_values(inputs, [feed[value.name] for value in inputs], directory, "input")


def write_raw_inputs(feed: Feed, directory: Path) -> None:
    """Writes each input's bytes to N.raw and lists them in raw.json, for programs in JavaScript."""
    entries = []
    for index, (name, array) in enumerate(feed.items()):
        array.tofile(path := directory / f"{index}.raw")
        entries.append({"name": name, "dtype": array.dtype.name, "shape": array.shape, "file": str(path)})
    (directory / "raw.json").write_text(json.dumps(entries))
