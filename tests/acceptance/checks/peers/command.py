"""NAME ARGS...: a Python peer behind Graphlathe's command line."""

import argparse
import glob

from .optimizers import OPTIMIZERS


def run_inference(model_path: str, args: argparse.Namespace) -> None:
    import onnx
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = args.threads
    session = ort.InferenceSession(model_path, options)
    input_count = len(glob.glob(f"{args.inputs}/input_*.pb"))
    tensors = (onnx.load_tensor(f"{args.inputs}/input_{index}.pb") for index in range(input_count))
    feed = {
        value.name: onnx.numpy_helper.to_array(tensor)
        for value, tensor in zip(session.get_inputs(), tensors, strict=False)
    }
    for _ in range(args.repeat):
        outputs = session.run(None, feed)
    for index, output in enumerate(outputs):
        onnx.save_tensor(onnx.numpy_helper.from_array(output), f"{args.outputs}/output_{index}.pb")


def infer_shapes(input_path: str, output_path: str) -> None:
    import onnx

    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(input_path), data_prop=True), output_path)


def convert_to_fp16(input_path: str, output_path: str) -> None:
    import onnx
    import onnx_ir
    from onnxruntime.transformers.float16 import convert_float_to_float16

    model = onnx_ir.from_proto(convert_float_to_float16(onnx.load(input_path), keep_io_types=True))
    model.graph.sort()
    onnx_ir.save(model, output_path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=[*OPTIMIZERS, "onnx"])
    parser.add_argument("operands", nargs=2, help="IN OUT, or `run` MODEL")
    for option in ("--inputs", "--outputs", "--passes", "--precision"):
        parser.add_argument(option)
    for option in ("--repeat", "--threads"):
        parser.add_argument(option, type=int, default=1)
    args = parser.parse_args()
    if args.operands[0] == "run":
        run_inference(args.operands[1], args)
    elif args.peer == "onnx":
        infer_shapes(*args.operands)
    elif args.precision == "fp16":
        convert_to_fp16(*args.operands)
    else:
        OPTIMIZERS[args.peer](*args.operands)


if __name__ == "__main__":
    main()
