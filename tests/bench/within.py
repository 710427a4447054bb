"""within.py PEER ARGS...: prints the seconds that a Python peer works, once its modules are imported."""

import importlib
import runpy
import sys
import time

MODULES = {"onnx": [], "ort": ["onnxruntime"], "onnxslim": ["onnxslim"]}
FOR_FP16 = ["onnx_ir", "onnxruntime.transformers.float16"]

for module in ["onnx", *MODULES[sys.argv[1]], *(FOR_FP16 if "fp16" in sys.argv else [])]:
    importlib.import_module(module)
start = time.perf_counter()
runpy.run_module("checks.peers.command", run_name="__main__")
print(time.perf_counter() - start)
