"""Published models that the passes were not written for: `npm run accept -- valid --set tests/published`."""

import numpy as np

from checks.models.downloads import copy_from_hub
from checks.models.model import Model, generate_floats, generate_integers, generate_mask


def generate_constant(values, dtype):
    return lambda _: np.array(values, dtype)


def define_minilm(name, file):
    generators = [
        {
            "input_ids": generate_integers(0, 30522, *shape),
            "attention_mask": generate_mask(*shape),
            "token_type_ids": generate_integers(0, 2, *shape),
        }
        for shape in ((2, 9), (1, 64))
    ]
    return Model(name, copy_from_hub("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"), generators)


def define_piper():
    # The scales turn the noise off, so that two runs agree.
    generators = [
        {
            "input": generate_integers(0, 130, 1, length),
            "input_lengths": generate_constant([length], "i8"),
            "scales": generate_constant([0, 1, 0], "f4"),
        }
        for length in (11, 40)
    ]
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Model("piper", copy_from_hub("rhasspy/piper-voices", voice), generators)


def define_kokoro():
    generators = [
        {
            "input_ids": generate_integers(1, 170, 1, length),
            "style": lambda rng: generate_floats(1, 256)(rng) / 10,
            "speed": generate_constant([1], "f4"),
        }
        for length in (6, 12)
    ]
    return Model("kokoro", copy_from_hub("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"), generators)


MODELS = [
    define_minilm("xenova_minilm", "model"),
    define_minilm("xenova_minilm_int8", "model_quantized"),
    define_piper(),
    define_kokoro(),
]
DATA_DEPENDENT = {"piper", "kokoro"}
ROUNDING_SENSITIVE = {"xenova_minilm_int8", "piper", "kokoro"}
