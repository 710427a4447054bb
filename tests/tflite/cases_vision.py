"""Convolutions, pools, resizing and detection."""

import itertools
import struct

import numpy as np
from builder import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, VALID, Net, options
from flatbuffers import flexbuffers

PADDINGS = {"same": SAME, "valid": VALID}


def convolutions():
    # Kernel, strides and dilations. A negative size of the image is dynamic.
    windows = [((3, 3), (1, 1), (1, 1)), ((3, 2), (2, 2), (1, 1)), ((1, 1), (2, 2), (1, 1)), ((2, 1), (3, 4), (1, 1))]
    windows += [((3, 2), (1, 1), (2, 3)), ((3, 3), (2, 1), (2, 1))]
    activations = itertools.cycle([NONE, RELU, RELU6, RELU_N1_TO_1, NONE])
    for (kernel, strides, dilations), padding, size in itertools.product(windows, PADDINGS, [6, -6]):
        fields = dict(padding=PADDINGS[padding], strideH=strides[0], strideW=strides[1])
        fields |= dict(dilationHFactor=dilations[0], dilationWFactor=dilations[1])
        n = Net(f"conv {kernel} {strides} {dilations} {padding} {size}")
        x = n.input(1, size, 5, 2)
        plain = options("Conv2D", fusedActivationFunction=next(activations), **fields)
        depthwise = options("DepthwiseConv2D", fusedActivationFunction=next(activations), depthMultiplier=2, **fields)
        yield n.case(
            n.op("CONV_2D", [x, n.weights(3, *kernel, 2), n.weights(3)], plain),
            n.op("DEPTHWISE_CONV_2D", [x, n.weights(1, *kernel, 4), n.weights(4)], depthwise),
            transposes=3,
        )
    n = Net("grouped conv")
    yield n.case(n.op("CONV_2D", [n.input(2, 3, 3, 4), n.weights(6, 2, 2, 2), n.weights(6)], unit_strides("Conv2D")))
    n = Net("conv with given weights")
    yield n.case(n.op("CONV_2D", [n.input(1, 3, 3, 2), n.input(3, 2, 2, 2), n.input(3)], unit_strides("Conv2D")))
    for padding in PADDINGS:
        table = options("Conv3D", padding=PADDINGS[padding], strideD=1, strideH=2, strideW=3, dilationDFactor=2)
        table.fusedActivationFunction = RELU
        n = Net(f"conv 3d {padding}")
        yield n.case(n.op("CONV_3D", [n.input(1, 4, 4, 5, 2), n.weights(2, 3, 1, 2, 3), n.weights(3)], table))
        n = Net(f"transposed conv 3d {padding}")
        shape = [1, 2, 4, 6, 3] if padding == "same" else [1, 4, 5, 5, 3]
        inputs = [shape, n.weights(2, 3, 2, 3, 2), n.input(1, 2, 2, 2, 2), n.weights(3)]
        yield n.case(n.op("CONV_3D_TRANSPOSE", inputs, table, to="f4"))


def unit_strides(name, **fields):
    return options(name, strideH=1, strideW=1, **fields)


def transposed_convolutions():
    for kernel, stride, padding, short in itertools.product([1, 2, 3, 4], [1, 2, 3], PADDINGS, [0, 1]):
        if short >= stride:
            continue
        size = 3 * stride - short if padding == "same" else 2 * stride + kernel + short
        table = options("TransposeConv", padding=PADDINGS[padding], strideH=stride, strideW=1)
        table.fusedActivationFunction = RELU if short else NONE
        n = Net(f"transposed conv {kernel} {stride} {padding} {size}")
        shape = [1, size, 2 if padding == "same" else 3, 3]
        inputs = [n.weights(3, kernel, 2, 2), n.input(1, 3, 2, 2)] + [n.weights(3)] * (kernel % 2)
        yield n.case(*(n.op("TRANSPOSE_CONV", [s, *inputs], table, to="f4") for s in (shape, n.given(shape))))
    for kernel, padding, size in [(2, 1, 4), (3, 1, 4), (4, 1, 4), (3, 2, 5)]:
        n = Net(f"mediapipe transposed conv {kernel} {padding}")
        inputs = [n.input(1, 2, 2, 2), n.weights(3, kernel, kernel, 2), n.weights(3)]
        y = n.tensor([1, size, size, 3])
        yield n.case(
            n.op("Convolution2DTransposeBias", inputs, to=y, custom=struct.pack("3i", padding, 2, 2)), xnnpack=True
        )


def pools():
    windows = [
        ((2, 2), (2, 2), -4),
        ((3, 2), (1, 1), -4),
        ((3, 3), (2, 2), -4),
        ((2, 1), (3, 2), 7),
        ((4, 5), (4, 5), 4),
    ]
    for (kernel, strides, size), padding in itertools.product(windows, PADDINGS):
        table = options("Pool2D", padding=PADDINGS[padding], strideH=strides[0], strideW=strides[1])
        table.filterHeight, table.filterWidth = kernel
        table.fusedActivationFunction = RELU_N1_TO_1 if kernel == (2, 2) else NONE
        n = Net(f"pools {kernel} {strides} {padding}")
        x = n.input(1, size, 5, 2)
        yield n.case(*(n.op(name, [x], table) for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")))
    n = Net("mediapipe pool and unpool")
    fields = struct.pack("10i", 1, 2, 2, 2, 2, *[0] * 5)
    halves = [n.tensor([1, 2, 3, 2]) for _ in range(2)]
    pooled, places = n.op("MaxPoolingWithArgmax2D", [n.input(1, 4, 6, 2)], to=halves, custom=fields)
    changed = n.op("NEG", [pooled], to=n.tensor([1, 2, 3, 2]))
    yield n.case(n.op("MaxUnpooling2D", [changed, places], to=n.tensor([1, 4, 6, 2]), custom=fields), xnnpack=True)


def resizing():
    modes = {"asymmetric": {}, "corners": {"alignCorners": True}, "centers": {"halfPixelCenters": True}}
    sizes = [((2, 3), (4, 9)), ((3, 4), (7, 5)), ((6, 4), (4, 1)), ((2, 14), (82, 2)), ((-3, 2), (8, 4))]
    for mode, (before, after) in itertools.product(modes, sizes):
        n = Net(f"resize {mode} {before} {after}")
        x = n.input(1, *before, 1)
        yield n.case(
            n.op("RESIZE_BILINEAR", [x, after], options("ResizeBilinear", **modes[mode])),
            n.op("RESIZE_NEAREST_NEIGHBOR", [x, after], options("ResizeNearestNeighbor", **modes[mode])),
        )
    n = Net("resize to a given size")
    x, size = n.input(-1, 2, 2, 2), n.given([4, 6], [3, 1])
    yield n.case(n.op("RESIZE_BILINEAR", [x, size], options("ResizeBilinear")))


def blocks():
    n = Net("depth and space")
    x = n.input(-1, 2, 4, 8)
    yield n.case(
        n.op("DEPTH_TO_SPACE", [x], options("DepthToSpace", blockSize=2)),
        n.op("SPACE_TO_DEPTH", [x], options("SpaceToDepth", blockSize=2)),
    )
    for shape, block, amounts in [((-1, 3, 4, 2), [2, 3], [[1, 0], [0, 2]]), ((2, 5, 2), [3], [[0, 1]])]:
        n = Net(f"batch and space {block}")
        batched = n.op("SPACE_TO_BATCH_ND", [n.input(*shape), block, amounts])
        yield n.case(batched, n.op("BATCH_TO_SPACE_ND", [batched, block, [pair[::-1] for pair in amounts]]))
    n = Net("local response normalization")
    table = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.6)
    yield n.case(n.op("LOCAL_RESPONSE_NORMALIZATION", [n.input(1, 2, 2, 6)], table))


def detection():
    settings = dict(max_detections=6, max_classes_per_detection=1, num_classes=3, nms_iou_threshold=0.3)
    settings |= dict(nms_score_threshold=0.5, y_scale=10.0, x_scale=8.0, h_scale=5.0, w_scale=4.0)
    regular = dict(use_regular_nms=True, detections_per_class=3)
    kinds = {"fast": {}, "regular": regular, "two classes": dict(max_classes_per_detection=2)}
    kinds |= {"few": dict(max_detections=12), "regular few": regular | dict(max_detections=12)}
    kinds |= {"none": dict(nms_score_threshold=9.0), "regular none": regular | dict(nms_score_threshold=9.0)}
    kinds |= {"no background": dict(num_classes=4), "quantized": {}, "regular quantized": regular}
    for kind, changes in kinds.items():
        n = Net(f"detection {kind}")
        anchors = n.rng.uniform(0.3, 0.7, (12, 4))
        if "quantized" in kind:
            # Few levels, so that scores tie with each other and with the threshold.
            scores = n.input(1, 12, 4, dtype="u1", q=(0.25, 0), make=lambda x: x % 4)
            inputs = [n.input(1, 12, 4, dtype="u1", q=(0.02, 128)), scores, n.constant(anchors * 200, "u1", (0.005, 0))]
        else:
            inputs = [n.input(1, 12, 6), n.input(1, 12, 4), anchors]
        custom = flexbuffers.Dumps(settings | changes)
        yield n.case(*n.op("TFLite_Detection_PostProcess", inputs, to=["f4"] * 4, custom=custom))
    for version in (4, 5):
        n = Net(f"non-max suppression v{version}")
        inputs = [n.input(10, 4), n.input(10), 6, 0.1, -0.2] + [0.0] * (version - 4)
        outputs = ["i4"] + ["f4"] * (version - 4) + ["i4"]
        yield n.case(*n.op(f"NON_MAX_SUPPRESSION_V{version}", inputs, to=outputs))
    n = Net("suppression at exactly the threshold")
    boxes = n.given(np.array([[0, 0, 1, 2], [0, 0, 1, 1], [5, 5, 6, 6]]), dtype="f4")
    yield n.case(*n.op("NON_MAX_SUPPRESSION_V4", [boxes, [3.0, 2.0, 1.0], 3, 0.5, 1.0], to=["i4", "i4"]))
    n = Net("soft suppression")
    outputs = n.op("NON_MAX_SUPPRESSION_V5", [n.input(3, 4), n.input(3), 2, 0.5, 0.0, 0.5], to=["i4", "f4", "i4"])
    yield n.case(*outputs, refused="soft suppression is not supported")


GROUPS = [convolutions, transposed_convolutions, pools, resizing, blocks, detection]
