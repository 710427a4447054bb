"""Models with trained weights that are run on real inputs."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..harness.oracle import Feed
from ..harness.storage import CACHE, create_cached
from .samples import SampleFactory, make_decoder_feed, make_decoder_samples, make_encoder_samples, make_image_samples
from .torch_export import (
    TOKEN_AXES,
    export_module,
    flatten_signature,
    import_model_library,
    make_cache_names,
    make_decoder_axes,
    run_decoder,
)

EXPORT_OPTIONS = {"opset": 18, "dynamo": True}


@dataclass
class TrainedModel:
    name: str
    # Writes the model to the given path.
    create: Callable[["TrainedModel", Path], None]
    make_samples: SampleFactory
    # "encoder" and "decoder" are transformers; "cnn" is any other network.
    architecture: str
    # The first output contains "logits", "probabilities" or "features".
    output_kind: str = "features"

    def get_samples(self, split: str) -> list[Feed]:
        def create(path: Path) -> None:
            path.write_bytes(pickle.dumps(self.make_samples(split)))

        return pickle.loads(create_cached(CACHE / "samples" / f"{self.name}.{split}.pickle", create).read_bytes())

    def get_path(self) -> Path:
        return create_cached(CACHE / "trained" / f"{self.name}.onnx", lambda path: self.create(self, path))


def load_pretrained(model_class: str, repository: str, forward: Callable):
    import torch

    module = getattr(import_model_library("transformers"), model_class).from_pretrained(repository, dtype=torch.float32)
    return flatten_signature(module, forward)


def define_encoder(
    name: str,
    model_class: str,
    repository: str,
    output_kind: str = "features",
    is_vision: bool = False,
    architecture: str = "encoder",
) -> TrainedModel:
    def create(model: TrainedModel, path: Path) -> None:
        feed = model.get_samples("calibration")[0]
        if is_vision:  # The exporter specializes a dimension whose example size is 1.
            feed = {key: array.repeat(2, 0) for key, array in feed.items()}

        def forward(module, *tensors):
            return module(**dict(zip(feed, tensors, strict=True)))[0]

        axes = dict.fromkeys(feed, {0: "batch"} if is_vision else TOKEN_AXES)
        export_module(load_pretrained(model_class, repository, forward), feed, path, axes, **EXPORT_OPTIONS)

    if is_vision:
        make_samples = make_image_samples("pixel_values")
    else:
        make_samples = make_encoder_samples(repository, ("input_ids", "attention_mask"))
    return TrainedModel(name, create, make_samples, architecture, output_kind)


def define_decoder(name: str, repository: str, layer_count: int, head_count: int, head_size: int) -> TrainedModel:
    """A causal language model with a key-value cache of `head_count` heads, named as Optimum names it."""
    cache_names = make_cache_names("past_key_values", layer_count)

    def create(_: TrainedModel, path: Path) -> None:
        cache = {key: np.ones((2, head_count, 7, head_size), np.float32) for key in cache_names}
        feed = make_decoder_feed(np.ones((2, 5), np.int64), cache)
        module = load_pretrained("AutoModelForCausalLM", repository, run_decoder)
        output_names = ["logits", *make_cache_names("present", layer_count)]
        export_module(module, feed, path, make_decoder_axes(cache_names), output_names, **EXPORT_OPTIONS)

    make_samples = make_decoder_samples(repository, cache_names, head_count, head_size)
    return TrainedModel(name, create, make_samples, "decoder", "logits")
