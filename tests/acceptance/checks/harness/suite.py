"""The models and files of a test set that the command line selects."""

import json
import runpy
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..models.model import Model
from ..models.trained import TrainedModel


@dataclass
class Suite:
    directory: Path
    # An item is selected if its name contains one of these, or if there are none.
    name_filters: list[str]

    def is_selected(self, name: str) -> bool:
        return not self.name_filters or any(part in name for part in self.name_filters)

    def select_items(self, items: Iterable) -> list:
        return [item for item in items if self.is_selected(item.name)]

    def find_files(self, pattern: str) -> list[Path]:
        return [path for path in sorted(self.directory.glob(pattern)) if self.is_selected(path.stem)]

    def read_json(self, filename: str) -> dict:
        return json.loads((self.directory / filename).read_text())

    @cached_property
    def definitions(self) -> dict:
        """The globals of the set's models.py."""
        return runpy.run_path(str(self.directory / "models.py"))

    def get_models(self, *excluded_groups: str) -> list[Model]:
        """`excluded_groups` are the names of sets in models.py, such as DATA_DEPENDENT."""
        excluded = {name for group in excluded_groups for name in self.definitions[group]}
        return [model for model in self.select_items(self.definitions["MODELS"]) if model.name not in excluded]

    def get_tflite_models(self) -> list[Model]:
        return self.select_items(self.definitions.get("TFLITE", []))

    def get_trained_models(self) -> list[TrainedModel]:
        return self.select_items(self.definitions.get("TRAINED", []))
