"""Exports the cases of cases.txt with the installed MindSpore, and records what MindSpore computes for them.

    python tests/mindspore/export.py [NAME ...]

The record is recorded/VERSION.json.gz. With names, only those cases are made anew. A case that this release cannot
export, or cannot run on a CPU, is reported and left out. Old releases need Python 3.7, so this keeps to that.
"""

import base64
import gzip
import importlib
import json
import re
import sys
import tempfile
import zlib
from pathlib import Path

import mindspore as ms
import numpy as np
from mindspore import context
from mindspore.train import serialization

HERE = Path(__file__).parent
CELL = """
from networks import *

class Case(nn.Cell):
    def __init__(self):
        super().__init__()
        {parts}

    def construct(self, {inputs}):
        return {body}
"""
# Here the CPU kernels of a release are wrong, and differ from those of all later ones. Those of 1.1.1 read float16 as
# float32, ignore an LSTM's second bias, and leave zeros in slices.
FAULTY = {"1.1.1": {"half", "lstm", "slices_backward", "strided_slice_masks"}}
DRAWS = {
    "": lambda shape: np.float32(np.round(np.random.randn(*shape) * 2, 2)),
    "positive": lambda shape: np.float32(np.round(np.random.uniform(0.5, 3, shape), 2)),
    "unit": lambda shape: np.float32(np.round(np.random.uniform(-0.9, 0.9, shape), 2)),
    "half": lambda shape: np.float16(np.random.randn(*shape)),
    "int": lambda shape: np.int32(np.random.randint(1, 9, shape) * np.random.choice([-1, 1], shape)),
    "index": lambda shape: np.int32(np.random.randint(0, 3, shape)),
    "long": lambda shape: np.int64(np.random.randint(0, 3, shape)),
    "bool": lambda shape: np.random.uniform(size=shape) < 0.5,
}


def read_cases():
    lines = (HERE / "cases.txt").read_text().splitlines()
    return [[part.strip() for part in line.split("|")] for line in lines if line and not line.startswith("#")]


def make_cell(name, count, expression, folder):
    """MindSpore compiles a cell from its source, so that has to be in a file."""
    parts = ["self.part{} = {}".format(*part) for part in enumerate(re.findall(r"{(.*?)}", expression))]
    numbers = iter(range(len(parts)))
    body = re.sub(r"{.*?}", lambda _: f"self.part{next(numbers)}", expression)
    source = CELL.format(parts="; ".join(parts), inputs=", ".join("xyzw"[:count]), body=body)
    (folder / f"case_{name}.py").write_text(source)
    importlib.invalidate_caches()
    cell = importlib.import_module(f"case_{name}").Case()
    for parameter in cell.get_parameters():
        values = np.random.randint(1, 9, parameter.shape) / 8
        if "variance" not in parameter.name:
            values -= 9 / 16
        parameter.set_data(ms.Tensor(values, parameter.dtype))
    cell.set_train(False)
    return cell


def make_input(spec):
    """The tensor to run on, and the one to export with."""
    if spec == "number":
        return (ms.mutable(3),) * 2
    if "," in spec:
        return (ms.mutable(tuple(make_input(part)[0] for part in spec.split(","))),) * 2
    sizes, _, kind = spec.partition(":")
    sizes = [size for size in sizes.split("x") if size]
    tensor = ms.Tensor(np.asarray(DRAWS[kind]([int(size.lstrip("?")) for size in sizes])))
    if "?" not in spec:
        return tensor, tensor
    return tensor, ms.Tensor(shape=[None if "?" in size else int(size) for size in sizes], dtype=tensor.dtype)


def flatten(result):
    if isinstance(result, (tuple, list)):
        return [leaf for item in result for leaf in flatten(item)]
    return [result.asnumpy() if isinstance(result, ms.Tensor) else np.asarray(result)]


def encode(content):
    return base64.b64encode(content).decode()


def describe(array):
    return {"dtype": str(array.dtype), "shape": array.shape, "bytes": encode(array.tobytes())}


def run(cell, inputs):
    """Some ops have a CPU kernel only outside graphs."""
    try:
        return flatten(cell(*inputs))
    except Exception:
        context.set_context(mode=context.PYNATIVE_MODE)
        return flatten(cell(*inputs))


def record(folder, name, specs, expression, equivalent=None):
    def seeded_cell(cell_name, text):
        np.random.seed(zlib.crc32(name.encode()))
        return make_cell(cell_name, len(specs.split()), text, folder)

    context.set_context(mode=context.GRAPH_MODE, device_target="CPU")
    # MindSpore puts the weights in side files once they take more than this many kilobytes.
    serialization.TOTAL_SAVE = 0 if name.startswith("side_files") else 2**20
    cell = seeded_cell(name, expression)
    pairs = [make_input(spec) for spec in specs.split()]
    inputs, declared = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    target = folder / name
    target.mkdir()
    ms.export(cell, *declared, file_name=str(target / name), file_format="MINDIR")
    files = [path for path in target.rglob("*") if path.is_file()]
    results = run(seeded_cell(f"{name}_run", equivalent or expression), inputs)
    return {
        "files": {path.relative_to(target).as_posix(): encode(path.read_bytes()) for path in files},
        "inputs": [describe(array) for array in flatten(inputs)],
        "outputs": [describe(array) for array in results],
    }


def main(names):
    path = HERE / "recorded" / f"{ms.__version__}.json.gz"
    records = json.loads(gzip.decompress(path.read_bytes())) if names else {}
    with tempfile.TemporaryDirectory() as folder:
        sys.path.append(folder)
        for name, *case in read_cases():
            if (names and name not in names) or name in FAULTY.get(ms.__version__, ()):
                continue
            records.pop(name, None)
            try:
                records[name] = record(Path(folder), name, *case)
            except Exception as error:
                print(f"left out {name}: {' '.join(str(error).split())[:150]}", flush=True)
    path.parent.mkdir(exist_ok=True)
    with gzip.GzipFile(path, "wb", mtime=0) as file:
        file.write(json.dumps(records, sort_keys=True).encode())
    print(f"recorded {len(records)} cases in {path}")


if __name__ == "__main__":
    main(sys.argv[1:])
