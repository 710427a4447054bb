"""Models that ONNX Runtime quantizes."""

from collections.abc import Iterable
from pathlib import Path

from ..harness.oracle import Feed
from .model import Model


def create_data_reader(feeds: Iterable[Feed]):
    from onnxruntime.quantization import CalibrationDataReader

    iterator = iter(feeds)

    class DataReader(CalibrationDataReader):
        def get_next(self):
            return next(iterator, None)

    return DataReader()


def define_quantized_model(name: str, source: Model, static: bool) -> Model:
    def create(model: Model, path: Path) -> None:
        from onnxruntime.quantization import quantize_dynamic, quantize_static

        if static:
            quantize_static(source.get_path(), path, create_data_reader(model.make_feeds()[1:]), per_channel=True)
        else:
            quantize_dynamic(source.get_path(), path)

    return Model(name, create, source.input_generators)
