"""`python -m training.things` trains the network that parts things from the table in a lesson's photo."""

import logging

import numpy as np
import torch
from torch import Tensor, nn

from training.prints import Swatches
from training.spreads import example
from training.unet import UNet, train

STEPS = 5000


def _loss(logits: Tensor, answers: Tensor) -> Tensor:
    # Rims are few pixels, and are what keeps two things apart.
    return nn.functional.binary_cross_entropy_with_logits(logits, answers, 1 + 2 * answers[:, 1:])


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    swatches = Swatches(random)
    network = UNet(4, (16, 24, 40, 56, 64), 4, nn.ConvTranspose2d(16, 2, 2, 2))
    train("things", network, lambda: example(random, swatches), _loss, STEPS)


if __name__ == "__main__":
    main()
