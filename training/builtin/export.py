"""From the trained network to the file that the package ships."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import nn

import orangecontrib.cracks
from benchmarks.datasets import UNCRACKED, other_cameras
from orangecontrib.cracks.detection.builtin import BUILTIN, EDITION
from orangecontrib.cracks.detection.detector import Detector
from orangecontrib.cracks.detection.heads import stored
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.detection.thresholds import Rule, choose_threshold
from orangecontrib.cracks.imaging.reading import hashes_of
from orangecontrib.cracks.imaging.tiles import OUTLINED_SCALES
from orangecontrib.cracks.progress import silent

from .examples import OUTLINED_SHARES
from .network import SECONDARY_BIAS, SECONDARY_GAIN, START
from .tiles import PHOTOGRAPHS, Tiles

PACKAGE = Path(orangecontrib.cracks.__file__).parent
SIZING = replace(DEFAULT.sizing, scales=OUTLINED_SCALES, window=512)
FALSE_ALARMS = 0.025


def _halved(module):
    """The module's tensors with convolution weights as float16. The few others keep float32."""
    state = module.state_dict().items()
    return {k: (v.half() if v.ndim == 4 else v).contiguous().numpy() for k, v in state}


@torch.no_grad()
def export(network, data, seed, steps):
    """Write the network into the package as a model file, calibrated on the validation tiles."""
    tensors = _halved(network.resnet)
    backbone = replace(
        START.backbone,
        title=f"Built-in {EDITION}",
        pretraining="ImageNet-1k, then SDNET2018, outlined and drawn cracks, and look-alikes",
        checksum=hashlib.sha256(safetensors.numpy.save(tensors)).hexdigest(),
        tensors=tensors,
    )
    last = network.head[-1]
    last.bias[1], last.weight[1] = (
        (last.bias[1] - SECONDARY_BIAS) * SECONDARY_GAIN,
        last.weight[1] * SECONDARY_GAIN,
    )
    head = stored(nn.Sequential(*network.head, nn.Softplus()))
    decoder = _halved(network.decoder)
    detector = Detector(backbone, head, SIZING, DEFAULT.pooling, DEFAULT.colours, decoder=decoder)

    training, validation = Tiles(data, "training"), Tiles(data, "validation")
    sound = score(detector, np.array(validation.paths)[~validation.cracked]).values
    others = [
        path
        for name in (*OUTLINED_SHARES, *UNCRACKED)
        for path in other_cameras(data, name, "training")
    ]
    rule = Rule("false-alarms", FALSE_ALARMS)
    detector = replace(
        detector,
        threshold=choose_threshold(sound, np.zeros(len(sound), bool), rule),
        threshold_rule=f"{rule}, on {len(sound)} uncracked tiles",
        threshold_cells=detector.pooling.tile_cells,
        trained_on=frozenset(hashes_of(training.paths + validation.paths + others, silent)),
        source_photographs=PHOTOGRAPHS["training"] | PHOTOGRAPHS["validation"],
        training={
            "title": f"Built-in detector {EDITION}",
            "recipe": BUILTIN,
            "sound_images": int((~training.cracked).sum()),
            "cracked_images": int(training.cracked.sum()),
            "seed": seed,
            "steps": steps,
        },
    )
    save_detector(detector, PACKAGE / "detection" / f"builtin-{EDITION}.fcdd")
    print("Threshold", detector.threshold)
