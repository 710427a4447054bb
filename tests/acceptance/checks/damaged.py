"""Malformed files are rejected quickly, with a message that names the cause, and the existing output is unchanged."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from .harness import report
from .harness.failure import CheckFailure, expect, shorten_message
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import EXIT_REJECTED, ProcessResult, Tool

TIMEOUT_S = 10
MAX_PEAK_MB = 1000
MUTANT_COUNT = 40
MAX_MUTATED_FILE_BYTES = 1.5e6
EXISTING_OUTPUT = b"an earlier result"


def require_clean_exit(tool: Tool, input_path: Path, output_path: Path) -> ProcessResult:
    output_path.write_bytes(EXISTING_OUTPUT)
    process = tool.try_run(input_path, output_path, timeout_s=TIMEOUT_S)
    has_crashed = re.search("RuntimeError|Aborted|Traceback|internal error", process.stderr)
    if has_crashed or process.exit_status not in (0, EXIT_REJECTED):
        raise CheckFailure(f"crashed or timed out, exit {process.exit_status}: {shorten_message(process.stderr)}")
    expect(process.peak_mb <= MAX_PEAK_MB, f"used {process.peak_mb:.0f} MB")
    if process.exit_status:
        is_unchanged = output_path.exists() and output_path.read_bytes() == EXISTING_OUTPUT
        expect(is_unchanged, "rejected the input, but changed the existing output")
    return process


def require_rejection(tool: Tool, input_path: Path, output_path: Path, cause_pattern: str) -> None:
    process = require_clean_exit(tool, input_path, output_path)
    expect(process.exit_status, "accepted")
    if not re.search(cause_pattern, process.stderr.replace(input_path.name, ""), re.I):
        raise CheckFailure(f"the message does not match /{cause_pattern}/: {shorten_message(process.stderr)}")


def serialize_text(body: str) -> bytes:
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18, "local" : 1]> {body}').SerializeToString()


def serialize_with_bias(dims: list[int], **external_data: str) -> bytes:
    model = onnx.load_from_string(serialize_text("g (float[4] x) => (float[4] y) { y = Add (x, bias) }"))
    bias = model.graph.initializer.add(name="bias", data_type=TensorProto.FLOAT, dims=dims)
    if external_data:
        bias.data_location = TensorProto.EXTERNAL
        for key, value in external_data.items():
            bias.external_data.add(key=key, value=value)
    else:
        bias.raw_data = bytes(16)
    return model.SerializeToString()


def serialize_nested_graphs(depth: int) -> bytes:
    """Encodes the wire format directly, because protobuf's classes reject such deep nesting."""

    def encode_field(number: int, payload: bytes) -> bytes:
        size, header = len(payload), bytearray([number << 3 | 2])
        while size > 127:
            header.append(size & 127 | 128)
            size >>= 7
        return bytes(header) + bytes([size]) + payload

    node = helper.make_node("If", ["c"], ["y"]).SerializeToString()
    attribute = onnx.AttributeProto(name="then_branch", type=onnx.AttributeProto.GRAPH).SerializeToString()
    graph = b""
    for _ in range(depth):
        graph = encode_field(1, node + encode_field(5, attribute + encode_field(6, graph)))
    model = onnx.ModelProto(ir_version=9, opset_import=[helper.make_opsetid("", 18)])
    return model.SerializeToString() + encode_field(7, graph)


@dataclass
class MalformedFile:
    name: str
    content: bytes
    cause_pattern: str


def make_malformed_files() -> list[MalformedFile]:
    lfs_pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
    recursive_function = (
        "g (float[4] x) => (float[4] y) { y = local.f (x) } "
        '<domain: "local", opset_import: ["local" : 1]> f (a) => (b) { b = local.f (a) }'
    )
    assigned_twice = "g (float[4] x) => (float[4] repeated) { repeated = Relu (x) repeated = Neg (x) }"
    rows = [
        ("empty", b"", "empty"),
        ("lfs_pointer", lfs_pointer, "LFS"),
        ("web_page", b"<!DOCTYPE html>\n<html><body>Sign in to download</body></html>", "HTML|web page"),
        ("checkpoint", b"PK\x03\x04" + bytes(26) + b"archive/data.pkl", "zip|PyTorch"),
        ("truncated", serialize_with_bias([4])[:-40], "truncated|cut short|incomplete"),
        ("cycle", serialize_text("g (float[4] x) => (float[4] y) { a = Add (x, y) y = Relu (a) }"), "cycl"),
        ("undefined_input", serialize_text("g (float[4] x) => (float[4] y) { y = Add (x, nowhere) }"), "nowhere"),
        ("assigned_twice", serialize_text(assigned_twice), "repeated"),
        ("recursive_function", serialize_text(recursive_function), "recurs|itself|cycl"),
        ("weight_too_short", serialize_with_bias([2**20, 2**20]), "bias"),
        ("size_overflows", serialize_with_bias([2**62, 2**62]), "bias"),
        ("data_missing", serialize_with_bias([4], location="absent.bin"), r"absent\.bin"),
        ("data_too_short", serialize_with_bias([4], location="beside.bin", offset="8", length="16"), r"beside\.bin"),
        ("data_outside_directory", serialize_with_bias([4], location="../private.bin"), r"private\.bin"),
        ("data_through_symlink", serialize_with_bias([4], location="link/private.bin"), r"private\.bin"),
        ("deep_nesting", serialize_nested_graphs(5000), "nest|deep|depth"),
    ]
    return [MalformedFile(f"malformed_{name}", content, pattern) for name, content, pattern in rows]


def check_malformed_file(file: MalformedFile, tool: Tool) -> None:
    with create_temporary_directory() as parent_directory:
        directory = parent_directory / "model"
        directory.mkdir()
        for data_path in (parent_directory / "private.bin", directory / "beside.bin"):
            data_path.write_bytes(bytes(16))
        (directory / "link").symlink_to(parent_directory)
        (directory / "in.onnx").write_bytes(file.content)
        require_rejection(tool, directory / "in.onnx", directory / "out.onnx", file.cause_pattern)


def check_mutants(path: Path, tool: Tool) -> None:
    """Truncates the file and changes bytes, mostly near its ends, where its structure is."""
    original, rng = path.read_bytes(), random.Random(path.name)
    with create_temporary_directory() as directory:
        for index in range(MUTANT_COUNT):
            content = bytearray(original[: rng.randrange(1, len(original))] if index % 8 == 0 else original)
            for _ in range(rng.randint(1, 4)):
                content[rng.choice((1, -1)) * rng.randrange(min(len(content), 30000))] = rng.randrange(256)
            (directory / path.name).write_bytes(content)
            try:
                require_clean_exit(tool, directory / path.name, directory / "out.onnx")
            except CheckFailure as failure:
                raise CheckFailure(f"mutant {index}: {failure}") from None


def check_damaged(suite: Suite, tool: Tool) -> bool:
    def check_item(item: MalformedFile | Path) -> None:
        (check_mutants if isinstance(item, Path) else check_malformed_file)(item, tool)

    paths = [model.get_path() for model in (*suite.get_models(), *suite.get_tflite_models())]
    paths += suite.find_files("mindir/*.mindir")
    small_paths = [path for path in paths if path.stat().st_size < MAX_MUTATED_FILE_BYTES]
    items = [*suite.select_items(make_malformed_files()), *small_paths]
    return report.run_check("damaged", items, check_item, parallel=True)
