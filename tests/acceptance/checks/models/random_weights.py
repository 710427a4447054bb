"""Published architectures with seeded random weights, exported as their users export them."""

from collections.abc import Callable
from pathlib import Path

from .model import Model, generate_floats, generate_integers, generate_mask
from .torch_export import TOKEN_AXES, convert_feed, export_module, flatten_signature, import_model_library


def randomize_weights(module, inputs: tuple) -> None:
    """Makes every tensor distinct and calibrates every BatchNorm, so that the outputs depend on the inputs."""
    import torch

    for name, parameter in module.named_parameters():
        if parameter.requires_grad and (parameter.min() == parameter.max()):
            if name.endswith("layer_scale"):
                parameter.uniform_(0.1, 0.5)
            elif parameter.flatten()[0] == 1:
                parameter.uniform_(0.7, 1.3)
            else:
                parameter.normal_(0, 0.05)
    for name, buffer in module.named_buffers():
        if name.endswith(("running_mean", ".bias")) and buffer.is_floating_point() and buffer.dim() == 1:
            buffer.normal_(0, 0.1)
        elif name.endswith(("running_var", ".weight")):
            buffer.uniform_(0.7, 1.3)
    norms = [child for child in module.modules() if isinstance(child, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.train()
        norm.momentum = 1.0
    if norms:
        module(*inputs)
    for norm in norms:
        norm.eval()
        norm.running_var.mul_(torch.empty_like(norm.running_var).uniform_(0.95, 1.15)).add_(1e-5)
        norm.running_mean.add_(torch.randn_like(norm.running_mean) * 0.02)


def export_randomized(build_module: Callable, dynamic_axes: dict, **export_options) -> Callable:
    """Returns a `Model.create` that exports `build_module()`, with the model's first feed as the example input."""

    def create(model: Model, path: Path) -> None:
        import torch

        torch.manual_seed(0)
        feed = model.make_feeds()[0]
        with torch.no_grad():
            module = build_module().eval()
            randomize_weights(module, convert_feed(feed))
        export_module(module, feed, path, dynamic_axes, **export_options)

    return create


def define_image_model(name: str, build_module: Callable, dynamic_size: bool = False, **export_options) -> Model:
    axes = {0: "batch", 2: "height", 3: "width"} if dynamic_size else {0: "batch"}
    shapes = (2, 3, 224, 224), (1, 3, 160, 192) if dynamic_size else (1, 3, 224, 224)
    create = export_randomized(
        lambda: flatten_signature(build_module(), lambda module, x: module(x)), {"input": axes}, **export_options
    )
    return Model(name, create, [{"input": generate_floats(*shape)} for shape in shapes])


def define_text_model(name: str, build_module: Callable, vocabulary_size: int, **export_options) -> Model:
    def forward(module, input_ids, attention_mask):
        return module(input_ids=input_ids, attention_mask=attention_mask, return_dict=False)[0]

    generators = [
        {"input_ids": generate_integers(0, vocabulary_size, *shape), "attention_mask": generate_mask(*shape)}
        for shape in ((2, 16), (1, 37))
    ]
    axes = dict.fromkeys(generators[0], TOKEN_AXES)
    create = export_randomized(lambda: flatten_signature(build_module(), forward), axes, **export_options)
    return Model(name, create, generators)


def define_keras_model(name: str, application: str) -> Model:
    """Keras is channels-last, so its exports wrap each convolution in Transposes and each op in Casts."""

    def build_module():
        import torch

        keras = import_model_library("keras")
        keras.utils.set_random_seed(0)
        network = getattr(keras.applications, application)(
            weights=None, input_shape=(128, 128, 3), classes=100, classifier_activation=None
        )
        norms = [layer for layer in network.layers if isinstance(layer, keras.layers.BatchNormalization)]
        for layer in norms:
            layer.momentum = 0.0
            if layer.scale:
                layer.gamma.value.uniform_(0.7, 1.3)
            layer.beta.value.normal_(0, 0.05)
        network(torch.randn(8, 128, 128, 3), training=True)
        for layer in norms:
            layer.moving_variance.value.mul_(1.05).add_(1e-6)
        return flatten_signature(network, lambda module, x: module(x, training=False))

    generators = [{"input": generate_floats(batch_size, 128, 128, 3)} for batch_size in (2, 1)]
    return Model(name, export_randomized(build_module, {"input": {0: "batch"}}), generators)


def build_from_torchvision(name: str, **options) -> Callable:
    return lambda: import_model_library("torchvision").models.get_model(name, weights=None, **options)


def build_from_timm(name: str) -> Callable:
    return lambda: import_model_library("timm").create_model(name)


def build_from_transformers(model_class: str, config_class: str, options: dict | None = None, **config) -> Callable:
    def build_module():
        transformers = import_model_library("transformers")
        return getattr(transformers, model_class)(getattr(transformers, config_class)(**config), **(options or {}))

    return build_module
