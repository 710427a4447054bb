"""Checks whose items are test functions, each of which gets the tool and an empty directory."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from . import report
from .storage import create_temporary_directory
from .suite import Suite
from .tool import Tool

DATA_DIRECTORY = Path(__file__).parents[2] / "data"


@dataclass
class Scenario:
    name: str
    run: Callable[[Tool, Path], None]


@dataclass
class ScenarioGroup:
    name: str
    scenarios: list[Scenario] = field(default_factory=list)

    def register(self, function: Callable) -> Callable:
        self.scenarios.append(Scenario(function.__name__.removeprefix("test_"), function))
        return function

    def run_check(self, suite: Suite, tool: Tool) -> bool:
        def run_scenario(scenario: Scenario) -> None:
            with create_temporary_directory() as directory:
                scenario.run(tool, directory)

        return report.run_check(self.name, suite.select_items(self.scenarios), run_scenario, parallel=True)


def make_random_array(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)
