"""MobileNetV4-Conv-Small (Qin et al., 2024) up to its last stage, started from timm's ImageNet weights."""

from collections import OrderedDict

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from .depthwise import Depthwise

WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
MEAN_BGR, DEVIATION_BGR = (103.53, 116.28, 123.675), (57.375, 57.12, 58.395)
# For each block: the kernel before the expansion, the kernel within it, and the expanded width.
STRIDE_16 = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
STRIDE_32 = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512))


def unit(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    conv = (Depthwise if groups > 1 else nn.Conv2d)(
        inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
    )
    return nn.Sequential(
        OrderedDict(conv=conv, bn=nn.BatchNorm2d(outputs), act=nn.ReLU(True) if relu else nn.Identity())
    )


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, start: int, middle: int, wide: int, stride: int = 1) -> None:
        super().__init__()
        self.dw_start = unit(inputs, inputs, start, groups=inputs, relu=False) if start else nn.Identity()
        self.pw_exp = unit(inputs, wide)
        self.dw_mid = unit(wide, wide, middle, stride, wide) if middle else nn.Identity()
        self.pw_proj = unit(wide, outputs, relu=False)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


def stage(inputs: int, outputs: int, blocks: tuple[tuple[int, int, int], ...]) -> nn.Sequential:
    first = Bottleneck(inputs, outputs, *blocks[0], stride=2)
    return nn.Sequential(first, *(Bottleneck(outputs, outputs, *block) for block in blocks[1:]))


class Backbone(nn.Module):
    """Takes BGR in 0 to 255 and gives features of 32, 64, 96 and 128 channels at strides 4, 8, 16 and 32.

    The layers up to stride 4 stay as pretrained: they are a third of the cost of learning, and the most general.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = unit(3, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(unit(32, 32, 3, 2), unit(32, 32)),
                nn.Sequential(unit(32, 96, 3, 2), unit(96, 64)),
                stage(64, 96, STRIDE_16),
                stage(96, 128, STRIDE_32),
            ]
        )
        published = {
            name.replace("conv_stem", "stem.conv").replace(".bn1", ".bn").replace("bn1", "stem.bn"): value
            for name, value in load_file(hf_hub_download(WEIGHTS, "model.safetensors")).items()
        }
        published["stem.conv.weight"] = (
            published["stem.conv.weight"].flip(1) / torch.tensor(DEVIATION_BGR)[:, None, None]
        )
        self.load_state_dict({name: published[name] for name in self.state_dict()})
        self.mean = nn.Buffer(torch.tensor(MEAN_BGR)[:, None, None])
        for fixed in (self.stem, *self.blocks[0].children()):
            assert isinstance(fixed, nn.Sequential)
            fixed.conv = nn.utils.fuse_conv_bn_eval(fixed.conv.eval(), fixed.bn.eval())  # type: ignore[type-var,union-attr]
            fixed.bn = nn.Identity()
            fixed.requires_grad_(False)

    def forward(self, image: Tensor) -> list[Tensor]:
        features = [self.stem(image - self.mean)]
        for block in self.blocks:
            features.append(block(features[-1]))
        return features[1:]
