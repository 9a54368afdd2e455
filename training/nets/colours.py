"""Random light and colour for a batch of pictures."""

import torch
from torch import Tensor
from torch.nn import functional


def recoloured(images: Tensor) -> Tensor:
    """For (N, H, W, 3) BGR in 0 to 255. Some come out grey, with the channels weighed oddly, as in infrared."""
    count, height, width, _ = images.shape

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(count, *shape)

    pictures = images / 255
    grey = (pictures * (0.8 * normal(1, 1, 3)).softmax(dim=3)).sum(dim=3, keepdim=True)
    saturation = (0.45 + 0.95 * uniform(1, 1, 1)) * (uniform(1, 1, 1) > 0.1)
    pictures = torch.lerp(grey, pictures, saturation).clamp(min=0) ** (0.22 * normal(1, 1, 1)).exp()
    uneven = 0.3 * normal(1, 3, 3) * (uniform(1, 1, 1) < 0.3)
    light = functional.interpolate(uneven, (height, width), mode="bilinear").permute(0, 2, 3, 1)
    gain = (light + 0.22 * normal(1, 1, 1) - 0.06).exp() * (0.06 * normal(1, 1, 3)).exp()
    haze = 0.2 * uniform(1, 1, 1) * (uniform(1, 1, 1) < 0.3)
    return 255 * torch.addcmul(haze, pictures, gain * (1 - haze)).clamp(max=1)
