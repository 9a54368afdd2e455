"""Go on training a net that ships. Its ONNX file has each batch norm folded into the convolution before it."""

import re
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

WEIGHTS = Path(__file__).parents[2] / "pipeline" / "weights"
HALF = ".half"  # Ends the name of a weight that is stored in 16 bits.


def module_name(node: str) -> str:
    """From "/top/top.0/conv/Conv" to "top.0.conv"."""
    return re.sub(r"([^/]+)/(?=\1\.)", "", node).removesuffix("/Conv").strip("/").replace("/", ".")


@torch.no_grad()
def load_shipped_person(net: nn.Module, images: Tensor) -> None:
    """Each batch norm gets its statistics from `images`, and a scale and shift that leave the answers unchanged."""
    graph = onnx.load(WEIGHTS / "person.onnx").graph
    stored = {t.name.removesuffix(HALF): torch.tensor(numpy_helper.to_array(t)).float() for t in graph.initializer}
    nodes = {module_name(node.name): node for node in graph.node if node.op_type == "Conv"}
    layers = {net.get_submodule(name): [stored[key] for key in node.input[1:]] for name, node in nodes.items()}
    folded = []

    def before_convolution(conv: nn.Conv2d, _: tuple[Tensor]) -> None:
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
        layer.register_forward_pre_hook(before_convolution if isinstance(layer, nn.Conv2d) else before_norm)
        for layer in net.modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
    ]
    net.eval()(images)
    net.train()
    for hook in hooks:
        hook.remove()
