"""Depthwise convolution with its gradient in numba. PyTorch's own takes two thirds of a training step on a CPU."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


@numba.njit(cache=True, fastmath=True)
def gradients(x: np.ndarray, kernel: np.ndarray, above: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of the input and of the kernel, from that of the output. Channels come last."""
    of_x, of_kernel = np.zeros_like(x), np.zeros_like(kernel)
    side, _, channels = kernel.shape
    for n, row, column in np.ndindex(above.shape[:3]):
        top, left = row * stride - side // 2, column * stride - side // 2
        for i in range(max(-top, 0), min(side, x.shape[1] - top)):
            for j in range(max(-left, 0), min(side, x.shape[2] - left)):
                v, u = np.uint32(top + i), np.uint32(left + j)
                for c in range(channels):
                    of_x[n, v, u, c] += above[n, row, column, c] * kernel[i, j, c]
                for c in range(channels):
                    of_kernel[i, j, c] += above[n, row, column, c] * x[n, v, u, c]
    return of_x, of_kernel


class Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(x, weight)
        context.stride = stride
        return functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight = context.saved_tensors
        arrays = [
            t.detach().permute(0, 2, 3, 1).float().contiguous().numpy() for t in (x, weight.transpose(0, 1), outputs[0])
        ]
        of_x, of_kernel = gradients(arrays[0], arrays[1][0], arrays[2], context.stride)
        return torch.from_numpy(of_x).permute(0, 3, 1, 2), torch.from_numpy(of_kernel).permute(2, 0, 1)[:, None], None


class Depthwise(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or input.is_cuda:
            return super().forward(input)
        result: Tensor = Convolve.apply(input, self.weight, self.stride[0])
        return result
