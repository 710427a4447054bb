"""Peak memory does not depend on the size of the weights."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from .harness import oracle
from .harness.failure import CheckFailure
from .harness.graphs import count_ops, make_chain_model
from .harness.storage import create_temporary_directory
from .harness.suite import Suite
from .harness.tool import Tool

WIDTH, LAYER_COUNT = 8192, 24  # 256 MiB per layer, 6 GiB in total
MAX_PEAK_MB = 500
MAX_COPY_RATIO = 1.5


def write_large_model(directory: Path) -> None:
    """Every fourth weight is stored transposed, so that constant folding produces 1.5 GiB of new data."""
    nodes, weights = [], []
    matrix = np.random.default_rng(0).standard_normal((WIDTH, WIDTH), "f4") / np.float32(WIDTH**0.5)
    with open(directory / "in.data", "wb") as data_file:
        for index in range(LAYER_COUNT):
            name = f"w{index}"
            weight = TensorProto(
                name=name, data_type=TensorProto.FLOAT, dims=matrix.shape, data_location=TensorProto.EXTERNAL
            )
            for key, value in (("location", "in.data"), ("offset", data_file.tell()), ("length", matrix.nbytes)):
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            np.roll(matrix, index, 0).tofile(data_file)
            if index % 4 == 0:
                nodes.append(helper.make_node("Transpose", [name], [name := f"t{index}"]))
            nodes.append(helper.make_node("MatMul", [f"v{index}", name], [f"m{index}"]))
            nodes.append(helper.make_node("Tanh", [f"m{index}"], [f"v{index + 1}"]))
    onnx.save(make_chain_model(nodes, weights, ["batch", "seq", WIDTH], f"v{LAYER_COUNT}"), directory / "in.onnx")


def prepare_output(path: Path) -> Path:
    """Empties the directory of `path` and flushes pending writes, which would slow the next timed step."""
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir()
    os.sync()
    return path


def measure_copy(input_path: Path, output_path: Path) -> float:
    start = time.perf_counter()
    with open(input_path, "rb") as input_file, open(output_path, "wb") as output_file:
        shutil.copyfileobj(input_file, output_file, 1 << 22)
    return time.perf_counter() - start


def check_large(_: Suite, tool: Tool) -> bool:
    with create_temporary_directory() as directory:
        write_large_model(directory)
        input_path, output_path = directory / "in.onnx", directory / "out/out.onnx"
        copy_seconds = min(measure_copy(directory / "in.data", prepare_output(output_path)) for _ in range(2))
        feeds = [{"v0": np.random.default_rng(1).standard_normal((1, 2, WIDTH), "f4")}]
        try:
            fastest = min(
                (tool.run(input_path, prepare_output(output_path)) for _ in range(2)), key=lambda run: run.seconds
            )
            expected, actual = (oracle.run_model(path, feeds) for path in (input_path, output_path))
            oracle.require_close(expected, actual, 1e-3, scaled_tolerance=1e-4)
        except CheckFailure as failure:
            print(f"large: {failure}")
            return False
        transpose_count = count_ops(onnx.load(output_path, load_external_data=False))["Transpose"]
    ratio = fastest.seconds / copy_seconds
    print(
        f"large: 6 GiB in {fastest.peak_mb:.0f} MB (target {MAX_PEAK_MB}) and {ratio:.1f}x the time of a copy "
        f"(target {MAX_COPY_RATIO}), {transpose_count} Transposes left"
    )
    return fastest.peak_mb <= MAX_PEAK_MB and ratio <= MAX_COPY_RATIO and not transpose_count
