"""Small networks as TensorFlow's own converter writes them, in each kind of quantization."""

import keras
import numpy as np
import tensorflow as tf
from builder import Case
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

# How each kind may differ from TFLite, as a share of the largest result. Roundings add up from layer to layer.
KINDS = {
    "float": 1e-4,
    "float16": 1e-4,
    "dynamic": 0.03,
    "int8": 0.03,
    "uint8 interface": 0,
    "int16": 0.005,
    "sparse": 1e-4,
}


def classifier(x):
    x = layers.ReLU(6.0)(layers.Conv2D(8, 3, 2, "same")(x))
    y = layers.DepthwiseConv2D(3, padding="same", activation="hard_silu")(x)
    gate = layers.Conv2D(8, 1, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    x = layers.MaxPooling2D()(x + layers.PReLU("ones", shared_axes=[1, 2])(y * gate))
    return layers.Dense(5, activation="softmax")(
        layers.GlobalAveragePooling2D()(layers.Conv2D(16, 3, padding="same")(x))
    )


def flattening(x):
    return layers.Dense(12)(layers.Flatten()(layers.Conv2D(6, 3, activation="relu")(x)))


def segmenter(x):
    skip = layers.Conv2D(4, 3, padding="same", dilation_rate=2, activation="relu")(x)
    low = layers.Conv2D(4, 3, 2)(layers.ZeroPadding2D()(skip))
    ups = [layers.UpSampling2D(interpolation=mode)(low) for mode in ("nearest", "bilinear")]
    x = layers.Concatenate()([skip, *ups, layers.Conv2DTranspose(4, 3, 2, "same")(low)])
    return layers.Conv2D(2, 1, activation="softmax")(x)


def upscaler(x):
    return layers.Conv2DTranspose(3, 3, 2, "same")(layers.Conv2D(4, 3, 2, "same")(x))


def encoder(ids):
    x = layers.Embedding(140, 8)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return layers.Dense(3)(layers.Dense(8, activation="gelu")(x)[:, 0])


def recurrent(x):
    return layers.GRU(3)(layers.Bidirectional(layers.LSTM(3, return_sequences=True))(layers.Conv1D(4, 3)(x)))


def spectrogram(x):
    return tf.math.log(tf.abs(tf.signal.stft(x, 12, 4, 16)) + 0.1)


def convert(function, kind: str, samples: list[np.ndarray]) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    if kind != "float":
        converter.optimizations = [
            tf.lite.Optimize.EXPERIMENTAL_SPARSITY if kind == "sparse" else tf.lite.Optimize.DEFAULT
        ]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if "int" in kind:
        converter.representative_dataset = lambda: ([sample] for sample in samples)
    if kind == "uint8 interface":
        converter.inference_input_type = converter.inference_output_type = tf.uint8
    if kind == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    return converter.convert()


def cases(build, shape, kinds, transposes=None, dtype="float32"):
    """A negative size is dynamic."""
    signature = [size if size > 0 else None for size in shape]
    for kind in kinds:
        keras.utils.set_random_seed(1)
        rng, call = np.random.default_rng(1), build
        if build is not spectrogram:
            x = keras.Input(batch_shape=signature, dtype=dtype)
            call = keras.Model(x, build(x))
            density = 0.1 if kind == "sparse" else 1
            call.set_weights(
                [rng.normal(0, 0.3, w.shape) * (rng.random(w.shape) < density) for w in call.get_weights()]
            )
        function = tf.function(lambda x, call=call: call(x)).get_concrete_function(tf.TensorSpec(signature, dtype))
        sizes = [[size if size > 0 else -size * run for size in shape] for run in (1, 2)]
        samples = [rng.uniform(0, 100 if dtype == "int32" else 1, size).astype(dtype) for size in sizes]
        model = convert(convert_variables_to_constants_v2(function), kind, samples)
        feeds = [[(x * 255).astype("u1") if "uint8" in kind else x] for x in samples[: 1 + (None in signature)]]
        yield Case(f"converted {build.__name__} {shape} {kind}", model, feeds, 2, KINDS[kind], transposes)


def networks():
    yield from cases(classifier, (1, 8, 8, 3), [kind for kind in KINDS if kind != "int16"], 1)
    yield from cases(classifier, (-1, -6, 8, 3), ["float", "int8"], 1)
    yield from cases(flattening, (1, 6, 6, 3), ["float", "float16", "dynamic", "int8"], 1)
    yield from cases(flattening, (1, 6, 6, 3), ["int16"])
    yield from cases(segmenter, (1, 6, 6, 3), ["float", "int8"], 2)
    yield from cases(upscaler, (-1, -4, -4, 3), ["float"])
    yield from cases(encoder, (1, 5), ["float", "dynamic", "int8"], dtype="int32")
    yield from cases(encoder, (-1, -3), ["float"], dtype="int32")
    yield from cases(recurrent, (1, 6, 2), ["float"])
    yield from cases(spectrogram, (-32,), ["float"])


GROUPS = [networks]
