"""A model that is run on seeded random inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..harness.oracle import Feed
from ..harness.storage import CACHE, create_cached

InputGenerator = Callable[[np.random.Generator], np.ndarray]


def generate_floats(*shape: int) -> InputGenerator:
    return lambda rng: rng.standard_normal(shape).astype("f4")


def generate_integers(low: int, high: int, *shape: int) -> InputGenerator:
    return lambda rng: np.asarray(rng.integers(low, high, shape)).astype("i8")


def generate_mask(batch_size: int, length: int) -> InputGenerator:
    """An attention mask whose last row masks two positions, so that a result that ignores the mask differs."""

    def generate(_):
        mask = np.ones((batch_size, length), "i8")
        mask[-1, 1:3] = 0
        return mask

    return generate


@dataclass
class Model:
    name: str
    # Writes the model to the given path.
    create: Callable[["Model", Path], None]
    # For each feed, the generator of each input.
    input_generators: list[dict[str, InputGenerator]]
    suffix: str = ".onnx"
    # Allowed error as a fraction of the largest output, for a model that needs more than the default.
    scaled_tolerance: float = 5e-4

    def make_feeds(self) -> list[Feed]:
        rng = np.random.default_rng(0)
        return [{name: generate(rng) for name, generate in feed.items()} for feed in self.input_generators]

    def get_path(self) -> Path:
        return create_cached(CACHE / "models" / (self.name + self.suffix), lambda path: self.create(self, path))

    def get_tolerances(self) -> dict[str, float]:
        # About twice the largest change that ONNX Runtime's own optimizer causes. In low precision, a change of one
        # ULP can become a whole quantization step.
        is_low_precision = self.name.endswith(("int8", "qdq", "fp16"))
        return {"rtol": 1e-3, "scaled_tolerance": 8e-2 if is_low_precision else self.scaled_tolerance}
