"""Features from the first three blocks of ResNet-18, pretrained on ImageNet, in `cv2.dnn`.

`python -m companion.vision.core.backbone` fetches the weights, so that teaching and play need no network.
"""

import hashlib
import os
import sys
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open

from calibration.errors import BadInput
from calibration.images import Array

REPOSITORY, REVISION, FILE = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
FOLDER_VARIABLE = "COMPANION_MODELS"
BLOCKS = "layer1.0", "layer1.1", "layer2.0"  # one more costs a quarter more time, and reads real boards no better
STRIDES = 4, 8  # of each stage
_MEAN, _SPREAD = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)  # ImageNet's levels of R, G and B
_BATCH_NORM_EPSILON = 1e-5
_running = threading.Lock()  # a network keeps its layers' results between calls


def feature_maps(pictures: Array) -> list[Array]:
    """(n, h, w, 3) levels of B, G and R → for each stage, (n, channels, h / stride, w / stride)."""
    planes = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2)[:, ::-1], np.float32)
    planes -= _MEAN[:, None, None]
    with _running:
        network = _network()
        network.setInput(planes)
        return list(network.forward([f"{BLOCKS[1]}.relu", f"{BLOCKS[-1]}.relu"]))


def weights_path() -> Path:
    """In the folder that the user names, or else beside the program. It is fetched if it is not there."""
    folder = Path(os.environ.get(FOLDER_VARIABLE) or Path(sys.prefix, "share", "tabletop-companion"))
    path = folder / REPOSITORY / FILE
    if not path.exists():
        from huggingface_hub import hf_hub_download  # slow to import, and needed once

        try:
            hf_hub_download(REPOSITORY, FILE, revision=REVISION, local_dir=path.parent)
        except Exception as error:  # the hub's client has errors of its own, and of two HTTP libraries
            raise MissingModel(
                f"The model {REPOSITORY} is not in {folder}, and could not be fetched: {error}\n"
                f"Connect to the internet once, or put its {FILE} at {path}."
            ) from error
    return path


class MissingModel(BadInput):
    """No fault of a lesson's."""


def _weights() -> dict[str, Array]:
    path = weights_path()
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != SHA256:
            raise MissingModel(f"{path} is damaged, or is not revision {REVISION} of {REPOSITORY}. Delete it.")
    with safe_open(path, "numpy") as stored:
        names = stored.keys()
        return {name: stored.get_tensor(name) for name in names if not name.startswith(("layer3", "layer4", "fc"))}


@cache
def _network() -> cv2.dnn.Net:
    """The graph is given as Caffe's text, the one format that OpenCV reads with no further library."""
    weights, lines, blobs = _weights(), ['input: "picture"'], {}

    def layer(name: str, kind: str, *inputs: str, settings: str = "") -> str:
        bottoms = " ".join(f'bottom: "{each}"' for each in inputs)
        lines.append(f'layer {{ name: "{name}" top: "{name}" type: "{kind}" {bottoms} {settings} }}')
        return name

    def convolution(name: str, norm: str, before: str, stride: int = 1) -> str:
        """With its batch normalisation folded in."""
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _BATCH_NORM_EPSILON)
        kernels = weights[f"{name}.weight"] * gain[:, None, None, None]
        kernels = kernels / _SPREAD[:, None, None] if before == "picture" else kernels
        blobs[name] = [kernels, (weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"])[None]]
        size = kernels.shape[-1]
        shape = f"num_output: {len(kernels)} kernel_size: {size} pad: {size // 2} stride: {stride}"
        return layer(name, "Convolution", before, settings=f"convolution_param {{ {shape} }}")

    last = layer("relu", "ReLU", convolution("conv1", "bn1", "picture", 2))
    last = layer("pool", "Pooling", last, settings="pooling_param { kernel_size: 3 stride: 2 pad: 1 ceil_mode: false }")
    for block in BLOCKS:
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        inner = layer(f"{block}.act", "ReLU", convolution(f"{block}.conv1", f"{block}.bn1", last, stride))
        shortcut = convolution(f"{block}.downsample.0", f"{block}.downsample.1", last, 2) if stride > 1 else last
        total = layer(f"{block}.sum", "Eltwise", convolution(f"{block}.conv2", f"{block}.bn2", inner), shortcut)
        last = layer(f"{block}.relu", "ReLU", total)
    network = cv2.dnn.readNetFromCaffe(np.frombuffer("\n".join(lines).encode(), np.uint8))
    for name, values in blobs.items():
        network.getLayer(network.getLayerId(name)).blobs = values
    network.enableWinograd(False)  # it pays only on large pictures
    return network


if __name__ == "__main__":
    _weights()
    print(weights_path())
