"""Error and latency of a trained model in ONNX Runtime, on one thread."""

import time
from pathlib import Path
from statistics import median

import numpy as np
import onnx

from ..models.samples import make_decoder_feed
from ..models.trained import TrainedModel
from . import oracle, tensors
from .oracle import Feed

PAST_LENGTH = 512


def run_evaluation(model: TrainedModel, path: Path | None = None) -> list[list]:
    """Returns the outputs of `path`, by default the original model, for each evaluation sample."""
    return oracle.run_model(path or model.get_path(), model.get_samples("evaluation"), optimized=True)


def compute_log_probabilities(output: np.ndarray, output_kind: str) -> np.ndarray:
    if output_kind == "probabilities":
        return np.log(np.maximum(output, 1e-12))
    shifted = output - output.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def compute_error(model: TrainedModel, expected_outputs: list, path: Path) -> float:
    """Mean KL divergence for logits and probabilities; relative squared error for features. Padding is excluded."""
    feeds, errors = model.get_samples("evaluation"), []
    for feed, (expected, *_), (actual, *_) in zip(feeds, expected_outputs, run_evaluation(model, path), strict=True):
        if "attention_mask" in feed:
            expected, actual = (output[feed["attention_mask"] == 1] for output in (expected, actual))
        if model.output_kind == "features":
            errors.append(np.square(expected - actual).sum() / np.square(expected).sum())
        else:
            log_p, log_q = (compute_log_probabilities(output, model.output_kind) for output in (expected, actual))
            errors.append((np.exp(log_p) * (log_p - log_q)).sum(-1).mean())
    return float(np.nan_to_num(np.mean(errors), nan=np.inf))


def make_decode_step_feed(prompt: Feed, batch_size: int, past_length: int) -> Feed:
    rng = np.random.default_rng(0)
    cache = {
        name: rng.normal(0, 0.5, (batch_size, array.shape[1], past_length, array.shape[3])).astype(np.float32)
        for name, array in prompt.items()
        if name.startswith("past_key_values")
    }
    return make_decoder_feed(prompt["input_ids"][:, :1].repeat(batch_size, 0), cache)


def get_latency_feed(model: TrainedModel) -> Feed:
    """For a decoder, one token after PAST_LENGTH cached ones; otherwise the first evaluation sample."""
    feed = model.get_samples("evaluation")[0]
    return make_decode_step_feed(feed, 1, PAST_LENGTH) if model.architecture == "decoder" else feed


def measure_latencies(paths: list[Path], feed: Feed, round_count: int = 15) -> list[float]:
    """Median CPU seconds of each model, run in turn with ONNX Runtime's own optimizer enabled."""
    sessions, timings = [oracle.create_session(path, optimized=True) for path in paths], [[] for _ in paths]
    for _ in range(round_count):
        for session, samples in zip(sessions, timings, strict=True):
            start = time.thread_time()
            session.run(None, feed)
            samples.append(time.thread_time() - start)
    return [median(samples) for samples in timings]


def write_calibration_data(model: TrainedModel, directory: Path) -> Path:
    graph = onnx.load(model.get_path()).graph
    for index, feed in enumerate(model.get_samples("calibration")):
        sample_directory = directory / f"test_data_set_{index}"
        sample_directory.mkdir(parents=True)
        tensors.write_inputs(graph, feed, sample_directory)
    return directory
