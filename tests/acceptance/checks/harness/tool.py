"""Runs the program under test, or a peer, as a child process."""

import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnx

from ..peers.launch import get_peer_command
from . import oracle
from .failure import expect, shorten_message
from .storage import create_temporary_directory

MEASURE_SCRIPT = Path(__file__).with_name("measure.py")
TIMEOUT_S = 300
EXIT_DIFFERENT, EXIT_REJECTED = 1, 2


@dataclass
class ProcessResult:
    seconds: float
    peak_mb: float
    exit_status: int
    stderr: str


class Tool:
    def __init__(self, command: str, timeout_s: int = TIMEOUT_S):
        """`command` is `native`, `wasm`, `peer:NAME` or a command line. A call can override `timeout_s`."""
        self.timeout_s = timeout_s
        if command == "native":
            self.argv = ["build/native/graphlathe"]
        elif command == "wasm":
            self.argv = ["node", json.loads(Path("package.json").read_text())["bin"]["graphlathe"]]
        elif command.startswith("peer:"):
            self.argv = get_peer_command(command.removeprefix("peer:"))
        else:
            self.argv = shlex.split(command)

    @property
    def is_wasm(self) -> bool:
        return Path(self.argv[0]).name in ("node", "npx")

    def try_run(self, *args: object, timeout_s: int | None = None) -> ProcessResult:
        timeout_s = timeout_s or self.timeout_s
        # A child's peak memory starts at its parent's, so a small intermediate process starts the tool.
        with tempfile.NamedTemporaryFile("r") as usage_file:
            command = [sys.executable, "-IS", MEASURE_SCRIPT, usage_file.name, timeout_s, *self.argv, *args]
            process = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
            usage = usage_file.read().split()
        if not usage:
            raise SystemExit(f"cannot start {self.argv[0]}: run this from the project's root, after `npm run build`")
        return ProcessResult(*map(float, usage), process.returncode, process.stderr)

    def run(self, *args: object, timeout_s: int | None = None) -> ProcessResult:
        """Like `try_run`, but fails unless the exit status is 0."""
        process = self.try_run(*args, timeout_s=timeout_s)
        expect(process.exit_status == 0, f"exit {process.exit_status}: {shorten_message(process.stderr[-200:])}")
        return process

    def convert_with_stderr(self, model: onnx.ModelProto | Path, *options: object) -> tuple[onnx.ModelProto, str]:
        """Runs `TOOL model OUT options` and returns the model in OUT and the standard error."""
        with create_temporary_directory() as directory:
            input_path = model
            if not isinstance(model, Path):
                input_path = directory / "in.onnx"
                onnx.save(model, input_path)
            process = self.run(input_path, directory / "out.onnx", *options)
            return onnx.load(directory / "out.onnx"), process.stderr

    def convert_model(self, model: onnx.ModelProto | Path, *options: object) -> onnx.ModelProto:
        return self.convert_with_stderr(model, *options)[0]

    def convert_and_validate(self, model: onnx.ModelProto | Path, *options: object) -> onnx.ModelProto:
        result = self.convert_model(model, *options)
        oracle.require_valid(result)
        return result
