import cv2
import huggingface_hub
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from companion.vision.core import backbone


def by_the_book(picture):
    """ResNet-18's first three blocks, layer by layer."""
    weights = backbone._weights()

    def windows(planes, size, stride):
        padded = np.pad(planes, ((0, 0), *[(size // 2,) * 2] * 2))
        return sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]

    def layer(planes, name, norm, stride=1):
        kernels = weights[f"{name}.weight"]
        sums = np.tensordot(kernels, windows(planes, kernels.shape[-1], stride), ((1, 2, 3), (0, 3, 4)))
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, gain, bias = (weights[f"{norm}.{part}"][:, None, None] for part in parts)
        return (sums - mean) / np.sqrt(variance + 1e-5) * gain + bias

    planes = ((picture[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).transpose(2, 0, 1)
    planes = windows(layer(planes, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for block in ("layer1.0", "layer1.1", "layer2.0"):
        stride = 2 if block == "layer2.0" else 1
        inner = layer(planes, f"{block}.conv1", f"{block}.bn1", stride).clip(0)
        shortcut = layer(planes, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride > 1 else planes
        planes = (layer(inner, f"{block}.conv2", f"{block}.bn2") + shortcut).clip(0)
    return planes


def test_the_graph_is_the_published_network():
    picture = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8), (48, 48))
    assert backbone.feature_maps(picture[None])[1][0] == pytest.approx(by_the_book(picture), abs=0.05)


def test_weights_that_cannot_be_fetched_are_named_with_their_place(tmp_path, monkeypatch):
    def offline(*arguments, **more):
        raise ConnectionError("no network")

    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(backbone.MissingModel, match=f"no network\n.*{tmp_path}"):
        backbone.weights_path()


def test_other_weights_in_the_named_folder_are_refused(tmp_path, monkeypatch):
    (path := tmp_path / backbone.REPOSITORY / backbone.FILE).parent.mkdir(parents=True)
    path.write_bytes(b"something else")
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(backbone.MissingModel, match="damaged"):
        backbone._weights()
