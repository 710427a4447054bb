"""Small text models that invite a wrong rewrite or, if named opt_*, require one. README.md lists their headers."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import onnx

from .harness import oracle, report
from .harness.failure import expect, shorten_message
from .harness.graphs import count_ops
from .harness.suite import Suite
from .harness.tool import Tool

FEED_COUNT = 8
DEFAULT_RTOL = 1e-4
ATOL = 1e-5


def get_headers(text: str, key: str) -> list[str]:
    """Returns the value of each line `# key: value`."""
    return re.findall(rf"^# {key}: (.*)$", text, re.M)


class Case:
    def __init__(self, path: Path):
        self.name, self.text = path.stem, path.read_text()
        self.model = onnx.parser.parse_model(self.text)
        self.dim_assignments = [
            {name: int(size) for name, size in re.findall(r"(\w+)=(\d+)", assignment)}
            for assignment in self.get_header("dims").split(" | ")
        ]
        self.input_values = {
            name: [json.loads(value) for value in values.split(" | ")]
            for name, values in (header.split("=", 1) for header in get_headers(self.text, "feed"))
        }
        self.feeds = [] if "ORT cannot run" in self.text else [self.make_feed(index) for index in range(FEED_COUNT)]

    def get_header(self, key: str) -> str:
        return " ".join(get_headers(self.text, key))

    def make_feed(self, index: int) -> oracle.Feed:
        rng, feed = np.random.default_rng(index), {}
        dims = self.dim_assignments[index % len(self.dim_assignments)]
        initializers = {tensor.name for tensor in self.model.graph.initializer}
        for value in self.model.graph.input:
            name, tensor_type = value.name, value.type.tensor_type
            if name in initializers and (name not in self.input_values or index == FEED_COUNT - 1):
                continue
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor_type.elem_type)
            if values := self.input_values.get(name):
                feed[name] = np.array(values[index % len(values)], dtype)
                continue
            shape = [dims[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor_type.shape.dim]
            integer_limit = 2 if dtype.kind == "b" else 4
            array = rng.normal(size=shape) * 3 if dtype.kind == "f" else rng.integers(0, integer_limit, shape)
            feed[name] = np.asarray(array).astype(dtype)
        return feed


def load_cases(suite: Suite, pattern: str = "*") -> list[Case]:
    return [Case(path) for path in suite.find_files(f"cases/{pattern}.onnxtxt")]


def check_cases(suite: Suite, tool: Tool) -> bool:
    def check_case(case: Case) -> None:
        result, stderr = tool.convert_with_stderr(case.model, *shlex.split(case.get_header("options")))
        for pattern in get_headers(case.text, "never-prints"):
            expect(not re.search(pattern, stderr), f"stderr is {shorten_message(stderr)}")
        oracle.require_same_interface(case.model, result)
        if case.feeds:
            expected, actual = (oracle.run_model(model, case.feeds) for model in (case.model, result))
            oracle.require_close(expected, actual, float(case.get_header("rtol") or DEFAULT_RTOL), ATOL)
        if not case.get_header("skip-checker"):
            oracle.require_valid(result)
        counts = count_ops(result)
        for key, relation, bound in re.findall(r"(\w+)(<=|>=)(\d+)", case.get_header("expect")):
            is_within_bound = counts[key] <= int(bound) if relation == "<=" else counts[key] >= int(bound)
            expect(is_within_bound, f"{key}={counts[key]}, expected {relation}{bound}")

    return report.run_check("cases", load_cases(suite), check_case, parallel=True)
