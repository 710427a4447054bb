"""Runs a check on many items, printing a line for each that fails or returns a measurement."""

import os
import statistics
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .failure import CheckFailure


@dataclass
class Results:
    passed: list
    total_count: int

    @property
    def all_passed(self) -> bool:
        return len(self.passed) == self.total_count

    def __str__(self) -> str:
        return f"{len(self.passed)} of {self.total_count}"


def check_items(items: Iterable, check_item: Callable, parallel: bool = False) -> Results:
    """Each item has a `name`. `parallel` uses all processors, so it is only for checks that measure no time."""

    def try_item(item) -> tuple[bool, str | None]:
        try:
            return True, check_item(item)
        except CheckFailure as failure:
            return False, str(failure)

    items, passed = list(items), []
    if not items:
        raise SystemExit("no item matches the given names")
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        for item, (has_passed, message) in zip(items, (pool.map if parallel else map)(try_item, items), strict=True):
            if has_passed:
                passed.append(item)
            if message or not has_passed:
                print(f"{'ok  ' if has_passed else 'FAIL'}  {item.name}: {message}")
    return Results(passed, len(items))


def run_check(check_name: str, items: Iterable, check_item: Callable, parallel: bool = False) -> bool:
    """`check_items` for a check whose only figure is the number of items that pass."""
    results = check_items(items, check_item, parallel)
    print(f"{check_name}: {results}")
    return results.all_passed


def compute_geometric_mean(values: list[float]) -> float:
    return statistics.geometric_mean(values) if values else float("nan")
