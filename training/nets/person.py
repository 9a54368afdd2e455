"""The person net and its loss.

`cells`, at stride 8, has ten channels: a body's log-odds; the logarithms of the distances from the cell's centre to the
left, top, right and bottom of its owner's box; a head's log-odds; the head centre's offset; the logarithms of the
head's width and height. Lengths are in cells. `person`, at stride 2, is the log-odds that a pixel shows a person.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import Backbone, Bottleneck, unit

WIDTH = 64


def separable(channels: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(unit(channels, channels, kernel, groups=channels, relu=False), unit(channels, channels))


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")


class PersonNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.top = nn.Sequential(Bottleneck(128, 128, 5, 5, 256), unit(128, 96))
        self.at_16 = nn.Sequential(Bottleneck(96, 96, 3, 5, 192), unit(96, WIDTH))
        self.from_8, self.at_8 = unit(64, WIDTH), nn.Sequential(separable(WIDTH, 3), separable(WIDTH, 5))
        self.finder, self.cells = separable(WIDTH, 3), nn.Conv2d(WIDTH, 10, 1)
        self.to_4, self.from_4 = unit(WIDTH, 16, relu=False), unit(32, 16, relu=False)
        self.at_4, self.person = unit(16, 16, 3), nn.Conv2d(16, 4, 1)
        nn.init.normal_(self.cells.weight, std=0.01)
        self.cells.bias = nn.Parameter(torch.tensor([-3.5, 1, 1.5, 1, 1.5, -4.5, 0, 0, 1, 1]))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        at_4, at_8, at_16, at_32 = self.backbone(image)
        x = self.at_16(at_16 + doubled(self.top(at_32)))
        x = self.at_8(self.from_8(at_8) + doubled(x))
        fine = self.at_4(functional.relu(self.from_4(at_4) + doubled(self.to_4(x))))
        finder = self.finder(x)
        with torch.autocast("cpu", enabled=False):
            cells = self.cells(finder.float())
        return cells, functional.pixel_shuffle(self.person(fine), 2).float()


def overlap(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes given as distances from one point, along the second axis."""

    def area(sides: Tensor) -> Tensor:
        return (sides[:, 0] + sides[:, 2]).clamp(min=0) * (sides[:, 1] + sides[:, 3]).clamp(min=0)

    shared, hull = area(torch.minimum(a, b)), area(torch.maximum(a, b)) + 1e-6
    union = area(a) + area(b) - shared + 1e-6
    return shared / union, shared / union - (hull - union) / hull


def focal(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Quality focal loss (Li et al., 2020), for each unit of the target's weight."""
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (entropy * (logits.sigmoid() - target) ** 2 * weight).sum() / ((target * weight).sum() + 10)


def mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)


def person_loss(outputs: tuple[Tensor, Tensor], truth: dict[str, Tensor]) -> dict[str, Tensor]:
    cells, person = outputs
    iou, giou = overlap(cells[:, 1:5].clamp(max=5).exp(), truth["sides"])
    head_size = truth["head_box"][:, 2:]
    head_error = torch.cat(
        [(cells[:, 6:8] - truth["head_box"][:, :2]) / head_size.exp() * 2, cells[:, 8:] - head_size], 1
    )
    entropy = functional.binary_cross_entropy_with_logits(person[:, 0], truth["person"], reduction="none")
    return {
        "body": 2 * focal(cells[:, 0], truth["body"] * iou.detach().sqrt(), truth["body_weight"]),
        "box": 2 * mean(1 - giou, truth["sides_weight"]),
        "head": focal(cells[:, 5], truth["head"], truth["head_weight"]),
        "head_box": mean(head_error.abs().mean(dim=1), truth["head"] * truth["head_weight"]),
        "mask": 5 * mean(entropy, truth["person_weight"]),
    }
