"""Converts the recorded cases, and compares what ONNX Runtime computes for them with MindSpore's own results.

    python tests/mindspore/check.py [NAME ...] [-- OPTIONS OF THE COMMAND]

Run it from the repository's root after `npm run build -- native`. It needs onnx and onnxruntime, but not MindSpore.
"""

import base64
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

RECORDED = Path(__file__).parent / "recorded"


def to_array(described):
    return np.frombuffer(base64.b64decode(described["bytes"]), described["dtype"]).reshape(described["shape"])


def check(case, options, folder):
    for name, content in case["files"].items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(base64.b64decode(content))
    source = next(folder.glob("*.mindir"))
    target = folder / "converted.onnx"
    done = subprocess.run(["build/native/graphlathe", source, target, *options], capture_output=True, text=True)
    if source.name.startswith("refused_"):
        assert done.returncode == 2 and not target.exists(), "it was converted"
        return
    assert done.returncode == 0, done.stderr
    onnx.checker.check_model(target, full_check=True)
    session = onnxruntime.InferenceSession(target)
    feed = {value.name: to_array(given) for value, given in zip(session.get_inputs(), case["inputs"], strict=True)}
    for index, (got, wanted) in enumerate(zip(session.run(None, feed), case["outputs"], strict=True)):
        tolerance = 2e-3 if got.dtype == np.float16 else 1e-4
        np.testing.assert_allclose(got, to_array(wanted), tolerance, tolerance, err_msg=f"output {index}", strict=True)


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    names, options = arguments[:split], arguments[split + 1 :]
    onnxruntime.set_default_logger_severity(4)
    failures = 0
    for path in sorted(RECORDED.glob("*.json.gz")):
        cases = json.loads(gzip.decompress(path.read_bytes()))
        chosen = [name for name in cases if name in names or not names]
        before = failures
        for name in chosen:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    check(cases[name], options, Path(folder))
                except Exception as error:
                    failures += 1
                    print(f"FAILED {name}: {' '.join(str(error).split())[:400]}")
        print(f"MindSpore {path.name.removesuffix('.json.gz')}: {len(chosen) - failures + before} of {len(chosen)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
