"""Go on training a net that ships. Its ONNX file has each batch norm folded into the convolution before it."""

import re
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from .backbone import MEAN_BGR
from .quantise import GREY

WEIGHTS = Path(__file__).parents[2] / "pipeline" / "weights"


def module_name(node: str) -> str:
    """From "/top/top.0/conv/Conv" to "top.0.conv"."""
    return re.sub(r"([^/]+)/(?=\1\.)", "", node).rpartition("/")[0].strip("/").replace("/", ".")


def shipped_layers(name: str) -> dict[str, list[Tensor]]:
    """Each layer's weights and bias in floats, with what `quantised` did to the first one undone."""
    graph = onnx.load(WEIGHTS / f"{name}.onnx").graph
    stored = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)).float() for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            levels, steps = stored[node.input[0]], stored[node.input[1]]
            stored[node.output[0]] = levels * steps.view(-1, *[1] * (levels.ndim - 1))
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    layers = {module_name(node.name): [stored[key] for key in node.input[1:]] for node in nodes}
    weights, bias = layers["backbone.stem.conv"]
    shift = GREY - torch.tensor(MEAN_BGR)[:, None, None]
    return layers | {"backbone.stem.conv": [weights[:, :3], bias - (weights[:, :3] * shift).sum(dim=(1, 2, 3))]}


@torch.no_grad()
def load_shipped(net: nn.Module, name: str, images: Tensor) -> None:
    """Each batch norm gets its statistics from `images`, and a scale and shift that leave the answers unchanged."""
    layers = {net.get_submodule(key): values for key, values in shipped_layers(name).items()}
    folded = []

    def before_layer(conv: nn.Conv2d | nn.Linear, _: tuple[Tensor]) -> None:
        weight, bias = layers[conv]
        if conv.bias is None:
            length = weight.flatten(1).norm(dim=1).clamp(min=1e-8)
            folded.append((length, bias))
            weight = weight / length[:, None, None, None]
        else:
            conv.bias.copy_(bias)
        conv.weight.copy_(weight)

    def before_norm(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        (length, bias), (variance, mean) = folded.pop(), torch.var_mean(inputs[0], dim=(0, 2, 3))
        norm.running_mean, norm.running_var = mean, variance
        norm.weight.copy_(length * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + length * mean)

    hooks = [
        layer.register_forward_pre_hook(before_norm if isinstance(layer, nn.BatchNorm2d) else before_layer)
        for layer in net.modules()
        if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
    ]
    net.eval()(images)
    net.train()
    for hook in hooks:
        hook.remove()
