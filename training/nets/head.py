"""The head net and its loss.

It sees a square of `SPAN` head heights and gives nine numbers: the cosine and sine of yaw, up to a common factor; pitch
in radians; the logarithm of the direction's expected error in radians; the head centre's offset and the logarithms of
its width and height, in units of the assumed head height; and the log-odds that there is a head.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import Backbone, unit
from .person import mean

SIDE, SPAN = 80, 1.5


class HeadNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.gather = nn.Sequential(unit(128, 64), nn.Flatten(), nn.Linear(64 * 9, 192), nn.ReLU(True))
        self.answer = nn.Linear(192, 9)
        nn.init.normal_(self.answer.weight, std=0.01)

    def forward(self, image: Tensor) -> Tensor:
        features = self.gather(self.backbone(image)[-1])
        with torch.autocast("cpu", enabled=False):
            answer: Tensor = self.answer(features.float())
        return answer


def head_loss(answer: Tensor, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    yaw, pitch = truth["angles"].deg2rad().T
    yaw_trust, pitch_trust, box_trust = truth["trust"].T
    miss = ((answer[:, :2] - torch.stack([yaw.cos(), yaw.sin()], dim=1)).square().sum(dim=1) + 1e-3).sqrt()
    with torch.no_grad():
        turn = (torch.atan2(answer[:, 1], answer[:, 0]) - yaw + torch.pi) % (2 * torch.pi) - torch.pi
        error = torch.hypot(turn * pitch.cos(), (answer[:, 2] - pitch) * (pitch_trust > 0))
        error = torch.hypot(error, truth["label_error"].deg2rad())  # Agreeing with a label is not being right.
    spread = answer[:, 3].clamp(-4, 1)
    return {
        "yaw": 2 * mean(miss, yaw_trust),
        "pitch": 2 * mean((answer[:, 2] - pitch).abs(), pitch_trust),
        "spread": 0.15 * mean(error / spread.exp() + spread, yaw_trust),
        "box": 4 * mean((answer[:, 4:8] - truth["box"]).abs().mean(dim=1), box_trust),
        "present": functional.binary_cross_entropy_with_logits(answer[:, 8], truth["present"]),
        "degrees": mean(turn.abs().rad2deg(), yaw_trust),
    }
