"""`python -m training.dice` trains the two networks that find a die's top face. Name one to train only that."""

import logging
import sys

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from training.rolls import Props, close_examples, table_example
from training.unet import UNet, train

FINDER_STEPS, CLOSE_STEPS = 4500, 11000


def _finder_loss(said: Tensor, answers: Tensor) -> Tensor:
    heat, counted = answers[:, 0], answers[:, 4:5]
    place = ((said[:, 1:4] - answers[:, 1:4]).abs() * counted * torch.tensor([1, 1, 3])[:, None, None]).sum()
    found = cross_entropy(said[:, 0], heat, 1 + heat)
    return 15 * found + 0.5 * place / (counted.sum() + 1) + 2 * cross_entropy(said[:, 4], answers[:, 5])


def _close_loss(said: Tensor, answers: Tensor) -> Tensor:
    said, is_die = said.flatten(1), answers[:, :1]
    pose = ((said[:, 1:] - answers[:, 1:]).abs() * is_die).mean(0).sum()
    return cross_entropy(said[:, :1], is_die) + 0.5 * pose


def _close_network() -> nn.Module:
    head = nn.Sequential(nn.Conv2d(64, 160, 4, bias=False), nn.BatchNorm2d(160), nn.ReLU(), nn.Conv2d(160, 8, 1))
    return UNet(3, (16, 32, 56, 64), 0, head)


def main(names: list[str]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)
    props = Props(np.random.default_rng(0))
    if "dice" in names:
        finder = UNet(3, (12, 20, 32, 48, 48), 2, nn.Conv2d(32, 5, 1))
        train("dice", finder, lambda: table_example(props), _finder_loss, FINDER_STEPS)
    if "dice_top" in names:
        train("dice_top", _close_network(), close_examples(props).__next__, _close_loss, CLOSE_STEPS, batch=24)


if __name__ == "__main__":
    main(sys.argv[1:] or ["dice", "dice_top"])
