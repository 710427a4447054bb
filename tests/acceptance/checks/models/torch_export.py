"""Exports PyTorch modules to ONNX. PyTorch is imported on use, since most checks do not need it."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path

from ..harness.oracle import Feed
from .torchvision_ops import import_torchvision

TOKEN_AXES = {0: "batch", 1: "seq"}


def import_model_library(name: str):
    """Imports torchvision, or a library that imports it."""
    import_torchvision()
    return importlib.import_module(name)


def flatten_signature(module, forward: Callable):
    """Returns a module that takes only positional tensors and computes `forward(module, *tensors)`."""
    import torch

    class FlatSignature(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = module

        def forward(self, *tensors):
            return forward(self.model, *tensors)

    return FlatSignature()


def convert_feed(feed: Feed) -> tuple:
    import torch

    return tuple(torch.from_numpy(array) for array in feed.values())


def export_module(
    module,
    feed: Feed,
    path: Path,
    dynamic_axes: dict,
    output_names: Sequence[str] = ("output",),
    opset: int = 17,
    fold_constants: bool = True,
    dynamo: bool = False,
) -> None:
    import torch

    options = {"dynamic_axes": dynamic_axes, "do_constant_folding": fold_constants}
    if dynamo:
        dynamic_shapes = (tuple(dynamic_axes[name] for name in feed),)
        options = {"dynamic_shapes": dynamic_shapes, "external_data": False, "verbose": False}
    options |= {"input_names": list(feed), "output_names": list(output_names), "opset_version": opset}
    with torch.no_grad():
        torch.onnx.export(module.eval(), convert_feed(feed), path, dynamo=dynamo, **options)


def make_cache_names(prefix: str, layer_count: int) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(layer_count) for part in ("key", "value")]


def make_decoder_axes(cache_names: list[str]) -> dict:
    return {
        "input_ids": TOKEN_AXES,
        "attention_mask": {0: "batch", 1: "total_seq"},
        "position_ids": TOKEN_AXES,
        **{name: {0: "batch", 2: "past_seq"} for name in cache_names},
    }


def run_decoder(module, input_ids, attention_mask, position_ids, *past):
    """Runs a causal language model. `past` and the outputs after the logits are each layer's key and value."""
    cache = import_model_library("transformers").DynamicCache()
    for layer, (key, value) in enumerate(zip(past[::2], past[1::2], strict=True)):
        cache.update(key, value, layer)
    result = module(
        input_ids=input_ids,
        attention_mask=attention_mask,
        position_ids=position_ids,
        past_key_values=cache,
        use_cache=True,
    )
    return (result.logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values)))
