"""The table of pretrained weights, and of the backbones cut from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Weights:
    """A published weights file. `checksum` is its SHA-256, or the published prefix of that."""

    name: str
    title: str
    megabytes: int
    checksum: str
    file_name: str
    url: str = ""  # empty for timm's files on Hugging Face


def hub_weights(name: str, title: str, megabytes: int = 0, checksum: str = "") -> Weights:
    """The entry for one of timm's weights files on Hugging Face."""
    return Weights(name, title, megabytes, checksum, f"{name}.safetensors")


def _torchvision_weights(name: str, title: str, megabytes: int, file_name: str) -> Weights:
    checksum = file_name.removesuffix(".pth").rpartition("-")[2]
    url = f"https://download.pytorch.org/models/{file_name}"
    return Weights(name, title, megabytes, checksum, file_name, url)


WEIGHTS = {
    weights.name: weights
    for weights in (
        hub_weights(
            "convnext_tiny.fb_in22k_ft_in1k",
            "ConvNeXt-T",
            114,
            "77b619e187de71bce58721689da0c009e84cc20677293d7d43105307e34d868a",
        ),
        hub_weights(
            "vgg16.tv_in1k",
            "VGG-16",
            553,
            "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        ),
        hub_weights(
            "resnet18.tv_in1k",
            "ResNet-18",
            47,
            "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
        ),
        hub_weights(
            "resnet34.tv_in1k",
            "ResNet-34",
            87,
            "0bb82595a564991a9d424708b33f5d843f5aaed7f6c0886ff10849ff97022235",
        ),
        hub_weights(
            "inception_v3.tv_in1k",
            "Inception v3",
            96,
            "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        ),
        _torchvision_weights("vgg19.tv_in1k", "VGG-19", 575, "vgg19-dcbb9e9d.pth"),
        _torchvision_weights("alexnet.tv_in1k", "AlexNet", 244, "alexnet-owt-7be5be79.pth"),
    )
}


@dataclass(frozen=True)
class Backbone:
    """The description of a pretrained network that ends at `layer`. It holds no torch objects.

    The cell in row or column i of its output is centred on pixel `offset + i * stride`. Its weights
    are `tensors` if it has them, else those in `file`, else the published `weights`. `mean` and
    `std` normalise RGB values that run from 0 to 1.
    """

    name: str
    title: str
    architecture: str
    layer: str
    weights: str
    stride: int = 16
    offset: float = 8.0
    mean: Colour = (0.485, 0.456, 0.406)
    std: Colour = (0.229, 0.224, 0.225)
    pretraining: str = "ImageNet-1k"
    checksum: str = ""
    file: str = field(default="", compare=False)
    tensors: Mapping[str, np.ndarray] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.checksum and self.weights in WEIGHTS:
            object.__setattr__(self, "checksum", WEIGHTS[self.weights].checksum)

    @property
    def identity(self) -> str:
        """A string of everything that determines the network's output, for cache keys."""
        return repr((self.architecture, self.layer, self.mean, self.std, self.checksum))


BACKBONES = {
    backbone.name: backbone
    for backbone in (
        Backbone(
            "general",
            "General (ConvNeXt-T)",
            "timm/convnext_tiny",
            "stages.2",
            "convnext_tiny.fb_in22k_ft_in1k",
            pretraining="ImageNet-22k, then ImageNet-1k",
        ),
        Backbone("vgg16", "VGG-16", "torchvision/vgg16", "features.23", "vgg16.tv_in1k"),
        Backbone(
            "alexnet", "AlexNet", "torchvision/alexnet", "features.11", "alexnet.tv_in1k", 16, 15.5
        ),
        Backbone(
            "resnet18", "ResNet-18", "torchvision/resnet18", "layer3", "resnet18.tv_in1k", 16, 0.5
        ),
        Backbone(
            "resnet34", "ResNet-34", "torchvision/resnet34", "layer3", "resnet34.tv_in1k", 16, 0.5
        ),
    )
}

# Gradišar and Dolenc's networks without their last layer, each with its input's side in pixels.
WHOLE_IMAGE_NETWORKS = {
    backbone.name: (backbone, side)
    for backbone, side in (
        (
            Backbone(
                "inception-v3",
                "Inception v3",
                "torchvision/inception_v3",
                "avgpool",
                "inception_v3.tv_in1k",
                mean=(0.5, 0.5, 0.5),
                std=(0.5, 0.5, 0.5),
            ),
            299,
        ),
        (Backbone("vgg16", "VGG-16", "torchvision/vgg16", "classifier.4", "vgg16.tv_in1k"), 224),
        (Backbone("vgg19", "VGG-19", "torchvision/vgg19", "classifier.4", "vgg19.tv_in1k"), 224),
    )
}
