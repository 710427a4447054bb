"""Times each feature through each interface, beside its peers: `npm run bench -- [FEATURE | MODEL]...`.

Prints a Markdown table for each feature. A cell is the whole process in seconds and, in brackets, the work within a
process that has already loaded its code. The page is timed from being given the model, in Chromium.
"""

import subprocess
import sys
from pathlib import Path
from statistics import median

import onnx
from features import FEATURES

from checks.harness import tensors
from checks.harness.failure import CheckFailure, expect
from checks.harness.storage import create_temporary_directory
from checks.harness.suite import Suite
from checks.harness.tool import Tool
from checks.peers.launch import install_npm_peers

SCRIPT_DIRECTORY = Path(__file__).parent
RUN_COUNT = 3
# A peer that takes longer than this is timed once.
SLOW_S = 2


def load_models():
    suites = [Suite(SCRIPT_DIRECTORY.parent / name, []) for name in ("acceptance", "published")]
    return {model.name: model for suite in suites for model in suite.get_models() + suite.get_tflite_models()}


def write_inputs(model, directory):
    feed = model.make_feeds()[-1]
    tensors.write_inputs(onnx.load(model.get_path()).graph, feed, directory)
    tensors.write_raw_inputs(feed, directory)


def measure_whole_process(tool, args, output_path):
    seconds = []
    while len(seconds) < RUN_COUNT and sum(seconds) < SLOW_S:
        output_path.unlink(missing_ok=True)
        seconds.append(tool.run(*args).seconds)
    return median(seconds)


def measure_within_process(command):
    process = subprocess.run(command, capture_output=True, text=True)
    expect(process.returncode == 0, process.stderr)
    return float(process.stdout.split()[-1])


def measure_cell(feature, tool_name, model, directory):
    script_args = [feature.name, model.get_path(), directory]
    if tool_name == "page":
        return f"{measure_within_process(['node', SCRIPT_DIRECTORY / 'in-page.mjs', *script_args]):.3f}"
    output_path = directory / "out.onnx"
    args = [arg.format(model=model.get_path(), out=output_path, directory=directory) for arg in feature.command.split()]
    tool = Tool(tool_name if tool_name in feature.interfaces else f"peer:{tool_name}")
    whole_seconds = measure_whole_process(tool, args, output_path)
    # Pending writes would slow the next timed step.
    for path in directory.glob("*.onnx"):
        path.unlink()
    if tool_name == "native":
        return f"{whole_seconds:.3f}"
    if tool.is_wasm:
        command = ["node", SCRIPT_DIRECTORY / "within.mjs", tool_name, *script_args, install_npm_peers()]
    else:
        command = [sys.executable, SCRIPT_DIRECTORY / "within.py", tool_name, *args]
    return f"{whole_seconds:.3f} ({measure_within_process(command):.3f})"


def measure_row(feature, tool_names, model):
    with create_temporary_directory() as directory:
        if feature.name == "run":
            write_inputs(model, directory)
        for tool_name in tool_names:
            try:
                yield measure_cell(feature, tool_name, model, directory)
            except CheckFailure:
                yield "fails"


def main(args):
    models = load_models()
    features = [feature for feature in FEATURES if feature.name in args] or FEATURES
    model_names = [arg for arg in args if arg in models]
    if unknown := set(args) - set(model_names) - {feature.name for feature in FEATURES}:
        sys.exit(f"error: no feature or model is named {', '.join(unknown)}")
    for feature in features:
        tool_names = [*feature.interfaces, *feature.peers]
        print(f"\n| {feature.name} | {' | '.join(tool_names)} |\n| --- |{' ---: |' * len(tool_names)}")
        for name in model_names or feature.models:
            print(f"| {name} | {' | '.join(measure_row(feature, tool_names, models[name]))} |")


main(sys.argv[1:])
