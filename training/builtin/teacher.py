"""A larger network's opinion of each training tile: where its crack is, and how sure it is.

It is ConvNeXt-T, frozen, under a small head. The head that judges a tile never saw the tile's
photograph, so it does not merely repeat a wrong label.
"""

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import nn
from torch.nn import functional

from orangecontrib.cracks.detection.recipes import cracks_among_lookalikes
from orangecontrib.cracks.networks.catalog import BACKBONES
from orangecontrib.cracks.networks.running import frozen_network

FOLDS, EPOCHS, BATCH, DRAWN = 3, 7, 48, 600
HOTTEST = 4


def tile_logits(maps):
    return maps.flatten(1).topk(HOTTEST).values.mean(1)


def features_of(images, count):
    network = frozen_network(BACKBONES["general"])
    features = torch.empty(count, 16, 16, 384, dtype=torch.bfloat16)
    for number, image in enumerate(images):
        features[number] = network(image[None])[0].permute(1, 2, 0)
    return features.permute(0, 3, 1, 2)


def _fitted(features, labels, rows, drawn, masks, rng):
    head = nn.Sequential(
        nn.BatchNorm2d(384),
        nn.Dropout2d(0.3),
        nn.Conv2d(384, 64, 1),
        nn.ReLU(),
        nn.Conv2d(64, 1, 3, padding=1),
    )
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    steps = EPOCHS * len(rows) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in range(steps):
        real, made = rng.choice(rows, BATCH), rng.choice(len(drawn), BATCH // 6)
        maps = head(torch.cat([features[real], drawn[made]]).float())[:, 0]
        bce = functional.binary_cross_entropy_with_logits
        # Drawn cracks keep the heat on the crack; labels alone let it wander.
        loss = bce(tile_logits(maps[:BATCH]), labels[real]) + bce(maps[BATCH:], masks[made])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return head.eval()


def teacher_maps(tiles, seed):
    """Logits as (tile, row, column), a cell for every 16 pixels."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    features = features_of(map(tiles.__getitem__, range(len(tiles))), len(tiles))
    labels = torch.tensor(tiles.cracked).float()
    sound = rng.choice(np.flatnonzero(~tiles.cracked), DRAWN)
    images, masks = zip(*(cracks_among_lookalikes(tiles[i], rng) for i in sound), strict=True)
    drawn = features_of(images, DRAWN)
    masks = functional.max_pool2d(torch.tensor(np.stack(masks)).float(), 16)
    maps = np.empty((len(tiles), 16, 16), np.float32)
    for known, judged in GroupKFold(FOLDS).split(labels, groups=tiles.photographs):
        head = _fitted(features, labels, known, drawn, masks, rng)
        with torch.no_grad():
            for rows in np.array_split(judged, 40):
                maps[rows] = head(features[rows].float())[:, 0].numpy()
    return maps
