"""Python optimizers with default settings. Each imports only its own modules, because its process is timed."""


def run_onnxsim(input_path: str, output_path: str) -> None:
    import onnx
    import onnxsim

    onnx.save(onnxsim.simplify(input_path)[0], output_path)


def run_onnxslim(input_path: str, output_path: str) -> None:
    import onnxslim

    onnxslim.slim(input_path, output_path)


def run_onnxscript(input_path: str, output_path: str) -> None:
    import onnx_ir
    import onnxscript.optimizer

    model = onnx_ir.load(input_path)
    initializers = model.graph.initializers.values()
    has_external_data = any(isinstance(value.const_value, onnx_ir.ExternalTensor) for value in initializers)
    onnxscript.optimizer.optimize(model)
    onnx_ir.save(model, output_path, external_data="out.data" if has_external_data else None)


def run_ort(input_path: str, output_path: str) -> None:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = output_path
    ort.InferenceSession(input_path, options)


OPTIMIZERS = {"onnxsim-python": run_onnxsim, "onnxslim": run_onnxslim, "onnxscript": run_onnxscript, "ort": run_ort}
