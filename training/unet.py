"""A small U-Net, its training loop and its export for `cv2.dnn`. Only this file needs PyTorch."""

import itertools
import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from calibration.images import Array
from companion.vision.core.networks import STRIDE, WEIGHTS

log = logging.getLogger(__name__)


def _convolution(before: int, after: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(inplace=True)
    )


class UNet(nn.Module):  # type: ignore[misc]
    """Each of `widths` is a level of half the size. It comes back up `rises` levels, and ends in `head`."""

    def __init__(self, inputs: int, widths: Sequence[int], rises: int, head: nn.Module) -> None:
        super().__init__()
        pairs = list(itertools.pairwise([inputs, *widths]))
        self.downs = nn.ModuleList(nn.Sequential(_convolution(a, b, 2), _convolution(b, b)) for a, b in pairs)
        self.ups = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairs[::-1][:rises])
        self.merges = nn.ModuleList(_convolution(a, a) for a, _ in pairs[::-1][:rises])
        self.head = head

    def forward(self, planes: Tensor) -> Tensor:
        levels = []
        for down in self.downs:
            levels.append(planes := down(planes))
        for up, merge, level in zip(self.ups, self.merges, levels[-2::-1], strict=False):
            planes = merge(up(planes) + level)
        return self.head(planes)


def train(
    name: str,
    network: nn.Module,
    example: Callable[[], tuple[Array, Array]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    steps: int,
    batch: int = 8,
) -> None:
    """`example` gives an (h, w, channels) input and its answer. The weights are saved every thousand steps."""
    network = network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, pct_start=0.08)
    losses = []
    for step in range(1, steps + 1):
        inputs, answers = (
            torch.from_numpy(np.array(part)) for part in zip(*(example() for _ in range(batch)), strict=True)
        )
        loss = loss_of(network.train()(inputs.permute(0, 3, 1, 2)), answers)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            log.info("step %d: loss %.4f", step, np.mean(losses[-100:]))
        if step % 1000 == 0 or step in (200, steps):
            _export(name, network, inputs.shape[-1])


def _export(name: str, network: nn.Module, channels: int) -> None:
    # OpenCV cannot import free dimensions, but runs a network at any size.
    blank = torch.zeros(1, channels, 2 * STRIDE, 2 * STRIDE)
    torch.onnx.export(network.eval(), blank, WEIGHTS / f"{name}.onnx", dynamo=False)
