"""Optimizers and quantizers on trained models. Each runs once, in a child process; results and failures are cached."""

import json
import multiprocessing
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import onnx

from ..harness.storage import CACHE
from ..models.quantized import create_data_reader
from ..models.trained import TrainedModel
from .optimizers import OPTIMIZERS

TIMEOUT_S = 900


def run_optimizer(model: TrainedModel, output_path: Path, name: str) -> None:
    OPTIMIZERS[name](str(model.get_path()), str(output_path))


def run_ort_transformers(model: TrainedModel, output_path: Path) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    is_vision = "pixel_values" in model.get_samples("evaluation")[0]
    model_type = "gpt2" if model.architecture == "decoder" else "vit" if is_vision else "bert"
    optimize_model(str(model.get_path()), model_type, opt_level=0).save_model_to_file(str(output_path))


def run_onnxscript_fusions(model: TrainedModel, output_path: Path) -> None:
    import onnx_ir
    from onnxscript.rewriter.ort_fusions import optimize_for_ort

    onnx_ir.save(optimize_for_ort(onnx_ir.load(model.get_path()))[0], output_path)


def load_for_quantization(model: TrainedModel) -> onnx.ModelProto:
    """Simplified first and at opset 21, with unique node names, as ONNX Runtime's quantizers need."""
    loaded = onnx.load(get_peer_result(model, "onnxslim") or model.get_path())
    del loaded.graph.value_info[:]
    converted = onnx.version_converter.convert_version(loaded, 21)
    converted.ir_version = max(converted.ir_version, 10)
    for index, node in enumerate(converted.graph.node):
        node.name = f"node_{index}"
    return converted


def run_ort_dynamic(model: TrainedModel, output_path: Path, **options) -> None:
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(load_for_quantization(model), output_path, **options)


def run_ort_static(model: TrainedModel, output_path: Path, method: str) -> None:
    from onnxruntime.quantization import CalibrationMethod, QuantType, quantize_static

    data_reader = create_data_reader(model.get_samples("calibration"))
    quantize_static(
        load_for_quantization(model),
        output_path,
        data_reader,
        per_channel=True,
        reduce_range=True,
        activation_type=QuantType.QUInt8,
        calibrate_method=CalibrationMethod[method],
    )


def run_ort_nbits(model: TrainedModel, output_path: Path, algorithm: str) -> None:
    """4-bit blocks of 32 for MatMul by `algorithm`, then by round-to-nearest for Gather and what is left."""
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits

    def quantize_model(source: onnx.ModelProto, config: object) -> onnx.ModelProto:
        quantizer = nbits.MatMulNBitsQuantizer(source, block_size=32, accuracy_level=4, algo_config=config)
        quantizer.process()
        return quantizer.model.model

    result = load_for_quantization(model)
    if algorithm == "k_quant":
        result = quantize_model(result, nbits.KQuantWeightOnlyQuantConfig())
    onnx.save(
        quantize_model(
            result, nbits.DefaultWeightOnlyQuantConfig(32, accuracy_level=4, op_types_to_quantize=("MatMul", "Gather"))
        ),
        output_path,
    )


def run_ort_nbits_int8(model: TrainedModel, output_path: Path) -> None:
    """8-bit blocks of 128 for MatMul, with activations quantized per block at run time, and 8-bit Gather tables."""
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(load_for_quantization(model), output_path, op_types_to_quantize=["Gather"])
    config = nbits.DefaultWeightOnlyQuantConfig(128, accuracy_level=4, bits=8)
    quantizer = nbits.MatMulNBitsQuantizer(onnx.load(output_path), bits=8, algo_config=config)
    quantizer.process()
    onnx.save(quantizer.model.model, output_path)


PEERS: dict[str, Callable[[TrainedModel, Path], None]] = {
    "onnxsim-python": partial(run_optimizer, name="onnxsim-python"),
    "onnxslim": partial(run_optimizer, name="onnxslim"),
    "ort-transformers": run_ort_transformers,
    "onnxscript-fusions": run_onnxscript_fusions,
    "int8-dynamic": run_ort_dynamic,
    "int8-dynamic-per-channel": partial(run_ort_dynamic, per_channel=True, reduce_range=True),
    "int8-blocks": run_ort_nbits_int8,
    "int8-static-minmax": partial(run_ort_static, method="MinMax"),
    "int8-static-percentile": partial(run_ort_static, method="Percentile"),
    "int4-rtn": partial(run_ort_nbits, algorithm="rtn"),
    "int4-k-quant": partial(run_ort_nbits, algorithm="k_quant"),
}


def is_applicable(peer: str, model: TrainedModel) -> bool:
    """Static quantization applies only to CNNs, and block quantization only to transformers."""
    if model.architecture == "cnn":
        return peer.startswith(("int8-dynamic", "int8-static"))
    return "static" not in peer


def run_silently(peer: str, model: TrainedModel, output_path: Path) -> None:
    with open(output_path.with_suffix(".log"), "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(output_path.parent)
    PEERS[peer](model, output_path)


@dataclass
class PeerRun:
    # None if the peer failed.
    path: Path | None
    seconds: float


def get_peer_run(model: TrainedModel, peer: str) -> PeerRun:
    output_path = CACHE / "peers" / model.name / f"{peer}.onnx"
    record_path = output_path.with_suffix(".json")
    if not record_path.exists():
        output_path.parent.mkdir(parents=True, exist_ok=True)
        model.get_path()
        process = multiprocessing.get_context("fork").Process(target=run_silently, args=(peer, model, output_path))
        start = time.perf_counter()
        process.start()
        process.join(TIMEOUT_S)
        process.kill()
        record_path.write_text(json.dumps({"succeeded": process.exitcode == 0, "seconds": time.perf_counter() - start}))
    record = json.loads(record_path.read_text())
    return PeerRun(output_path if record["succeeded"] else None, record["seconds"])


def get_peer_result(model: TrainedModel, peer: str) -> Path | None:
    return get_peer_run(model, peer).path
