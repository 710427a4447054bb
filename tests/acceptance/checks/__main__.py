"""Runs an acceptance check. Each prints its figure last and exits 0 when it passes."""

import argparse
import sys
from pathlib import Path

from . import (
    cases,
    comparison,
    conformance,
    damaged,
    edits,
    files,
    fusion,
    growth,
    imports,
    large,
    options,
    precision,
    quality,
    quantization,
    quantized_executor,
    random_graphs,
    shapes,
    speed,
    verification,
)
from .harness.suite import Suite
from .harness.tool import Tool


def fetch_models(suite: Suite, _: Tool) -> bool:
    for model in (*suite.get_models(), *suite.get_tflite_models(), *suite.get_trained_models()):
        print(model.get_path())
    return True


COMMANDS = {
    "cases": cases.check_cases,
    "pairs": comparison.check_pairs,
    "files": files.SCENARIOS.run_check,
    "target": options.check_target,
    "damaged": damaged.check_damaged,
    "conformance": conformance.check_conformance,
    "random-graphs": random_graphs.check_random_graphs,
    "roundtrip": conformance.check_roundtrip,
    "valid": quality.check_valid,
    "identical": quality.check_identical,
    "quality": quality.check_quality,
    "latency": quality.check_latency,
    "parity": quality.check_parity,
    "shapes": shapes.check_shapes,
    "compare": comparison.check_compare,
    "layout": options.check_layout,
    "input-shape": options.check_input_shape,
    "opset": options.check_opset,
    "train": options.check_train,
    "fp16": precision.check_fp16,
    "tflite": imports.check_tflite,
    "mindir": imports.check_mindir,
    "large": large.check_large,
    "growth": growth.check_growth,
    "speed": speed.check_optimizer_speed,
    "executor-speed": speed.check_executor_speed,
    "verify": verification.check_verify,
    "default": fusion.check_default,
    "attention": fusion.check_attention,
    "int8": quantization.check_int8,
    "int4": quantization.check_int4,
    "max-error": quantization.check_max_error,
    "quantized-executor": quantized_executor.check_quantized_executor,
    "edits": edits.SCENARIOS.run_check,
    "fetch": fetch_models,
    "baseline": quality.record_baseline,
    "peer-quantizers": quantization.print_peer_table,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="accept", description=__doc__, epilog="`accept python ARGS...` runs the Python of the checks."
    )
    parser.add_argument("check", choices=COMMANDS)
    parser.add_argument("names", nargs="*", help="only the items whose name contains one of these")
    parser.add_argument("--tool", default="native", help="native, wasm, peer:NAME or any command")
    parser.add_argument("--set", type=Path, default=Path(__file__).parent.parent, help="directory of the test set")
    args = parser.parse_intermixed_args()
    return 0 if COMMANDS[args.check](Suite(args.set, args.names), Tool(args.tool)) else 1


if __name__ == "__main__":
    sys.exit(main())
