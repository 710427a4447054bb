"""Imports torchvision without its C++ extension.

The wheel's extension links to CUDA libraries that the CPU build of PyTorch lacks, and `import torchvision` fails
without the ops that it defines. timm and transformers import torchvision too. Tracing Faster R-CNN calls two of the
ops, which are implemented here; torchvision's own symbolic functions export them as NonMaxSuppression and RoiAlign.
"""

import importlib
from functools import cache

SCHEMAS = {
    "nms": "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor",
    "qnms": "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor",
    "roi_align": "(Tensor input, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width, "
    "int sampling_ratio, bool aligned) -> Tensor",
}


def suppress_non_maxima(boxes, scores, iou_threshold: float):
    import torch
    from torchvision.ops import box_iou

    remaining, selected = scores.argsort(descending=True, stable=True), []
    while len(remaining):
        selected.append(int(remaining[0]))
        overlaps = box_iou(boxes[remaining[:1]], boxes[remaining[1:]])[0]
        remaining = remaining[1:][~(overlaps > iou_threshold)]
    return torch.tensor(selected, dtype=torch.int64)


def has_ops() -> bool:
    """Replaces torchvision's test for the extension. TorchScript compiles it, so it cannot be a lambda."""
    return True


@cache
def import_torchvision():
    import torch

    for name, schema in SCHEMAS.items():
        torch.library.define(f"torchvision::{name}", schema)
    torchvision = importlib.import_module("torchvision")
    boxes, roi_align = (importlib.import_module(f"torchvision.ops.{name}") for name in ("boxes", "roi_align"))
    boxes._assert_has_ops = roi_align._assert_has_ops = roi_align._has_ops = has_ops

    def align_regions(*args):
        # torchvision's fallback in Python, which would otherwise need a C++ compiler for torch.compile.
        with torch.compiler.set_stance("force_eager"):
            return roi_align._roi_align(*args)

    torch.library.impl("torchvision::nms", "cpu", suppress_non_maxima)
    torch.library.impl("torchvision::roi_align", "cpu", align_regions)
    return torchvision
