"""What the benchmark times: each feature as a command line, with its peers and its models."""

from dataclasses import dataclass

SMALL, LARGE = ["wake_jarvis", "ppocr_rec"], ["swin_t", "bert_base"]
PUBLISHED = ["xenova_minilm", "piper", "kokoro"]


@dataclass
class Feature:
    name: str
    # {model}, {out} and {directory}, which contains the model's inputs, are filled in.
    command: str
    models: list[str]
    peers: tuple[str, ...] = ()
    interfaces: tuple[str, ...] = ("native", "wasm", "page")


FEATURES = [
    Feature("optimize", "{model} {out}", SMALL + LARGE + PUBLISHED, ("ort", "onnxslim", "onnxsim")),
    Feature("infer", "{model} {out} --passes infer-shapes", ["ppocr_rec", "swin_t", "piper"], ("onnx",)),
    Feature("fp16", "{model} {out} --precision fp16", ["ppocr_rec", "bert_base", "xenova_minilm"], ("ort",)),
    Feature("import", "{model} {out}", ["face_detection_short_range", "pose_landmark_lite"]),
    Feature(
        "run",
        "run {model} --inputs {directory} --outputs {directory} --threads 1",
        ["ppocr_rec", "bert_base", *PUBLISHED],
        ("ort", "ort-web"),
        ("native", "wasm"),
    ),
    Feature("compare", "compare {model} {model}", ["ppocr_rec", "xenova_minilm"]),
    Feature("draw", "inspect {model} --svg {directory}/graph.svg", ["ppocr_rec", "swin_t", "piper"]),
    Feature(
        "rule", "{model} {out} --plugin tests/bench/rule.mjs", ["ppocr_rec", "swin_t", "piper"], (), ("wasm", "page")
    ),
]
