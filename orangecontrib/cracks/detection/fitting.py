"""Fitting a head to stored features."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from ..errors import CrackError
from ..networks.devices import Device
from ..progress import Progress, Step, StopAndKeep
from .detector import Head, Pooling
from .examples import DRAWN, REAL, SOUND, Examples
from .heads import HEADS, initialise, restored, stored
from .losses import LOSSES, Batch
from .recipes import Recipe

ADAPTING_RATE = 0.1  # times the recipe's rate; a higher one erases what the built-in head learned


@dataclass(frozen=True)
class Fitted:
    """A trained head, the mean loss of each epoch, and whether training was stopped early."""

    head: Head
    losses: list[float]
    stopped: bool


def _pooled(maps: torch.Tensor, pooling: Pooling) -> torch.Tensor:
    cells = maps[:, 0].flatten(1)
    return cells.topk(pooling.count(cells.shape[1]), sorted=False).values.mean(1)


def _standardiser(features: torch.Tensor) -> nn.BatchNorm2d:
    layer = nn.BatchNorm2d(features.shape[-1], affine=False)
    layer.running_var, layer.running_mean = torch.var_mean(features[:200].float(), (0, 1, 2))
    return layer.eval()


class _Fitting:
    def __init__(
        self, examples: Examples, recipe: Recipe, device: Device, start: Head | None
    ) -> None:
        self.examples, self.recipe, self.device = examples, recipe, device
        self.generator = torch.Generator().manual_seed(recipe.seed)
        self.entry, head = self._adapted(start) if start else self._fresh()
        self.whole = nn.Sequential(*self.entry, *head)
        stored(self.whole)  # refuse now a head that could not be saved afterwards
        self.whole.to(device.name, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.head = head
        self.kinds = torch.from_numpy(examples.plan.kinds).to(device.name)

    def _fresh(self) -> tuple[list[nn.Module], nn.Sequential]:
        recipe, features = self.recipe, self.examples.features[: self.examples.count]
        make = HEADS[recipe.head] if isinstance(recipe.head, str) else recipe.head
        head = make(features.shape[-1])
        initialise(head, self.generator)
        return [_standardiser(features)] if recipe.standardise else [], head

    @torch.no_grad()
    def _adapted(self, start: Head) -> tuple[list[nn.Module], nn.Sequential]:
        """The entry layer and trainable layers of a stored head, with `finished` undone."""
        entry, *layers = restored(start)
        last: Any = layers[-2]
        last.bias[1:] = last.bias[1:] / self.recipe.secondary_gain + self.recipe.secondary_bias
        last.weight[1:] /= self.recipe.secondary_gain
        return [entry], nn.Sequential(*layers).requires_grad_(True).train()

    def maps(self, rows: torch.Tensor) -> torch.Tensor:
        """The head's maps for these examples, as (example, map, row, column)."""
        device = self.device
        features = (
            self.examples.features[rows].to(device.name, device.precision).permute(0, 3, 1, 2)
        )
        for layer in self.entry:
            features = layer(features)
        if self.head.training and (rate := self.recipe.dropout):
            kept = torch.rand(*features.shape[:2], 1, 1, generator=self.generator) >= rate
            features *= (kept / (1 - rate)).to(features)
        with device.autocast():
            output = self.head[:-1](features)
        return self.head[-1](output.float())

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        recipe, maps, kinds = self.recipe, self.maps(rows), self.kinds[rows]
        cover = self.examples.cover[rows].to(maps.device)
        batch = Batch(maps, _pooled(maps, recipe.pooling), cover, kinds == DRAWN, kinds == REAL)
        return (LOSSES[recipe.loss] if isinstance(recipe.loss, str) else recipe.loss)(batch)

    @torch.no_grad()
    def finished(self) -> Head:
        """The head in its stored form, with the recipe's secondary bias and gain applied."""
        last = self.head[-2]
        if isinstance(last, nn.Conv2d) and last.bias is not None:
            last.bias[1:] = (
                last.bias[1:] - self.recipe.secondary_bias
            ) * self.recipe.secondary_gain
            last.weight[1:] *= self.recipe.secondary_gain
        return stored(self.whole)

    @torch.no_grad()
    def trusted(self) -> torch.Tensor:
        """The indices of all examples but those made from the highest-scoring uncracked tiles."""
        plan = self.examples.plan
        sound = torch.from_numpy(np.flatnonzero(plan.kinds == SOUND))
        self.head.eval()
        scores = torch.cat(
            [_pooled(self.maps(rows), self.recipe.pooling) for rows in sound.split(32)]
        )
        self.head.train()
        hottest = np.full(plan.tiles.max() + 1, -np.inf)
        np.maximum.at(hottest, plan.tiles[sound], scores.cpu().numpy())
        suspects = np.argsort(-hottest)[: int(np.isfinite(hottest).sum() * self.recipe.distrusted)]
        return torch.from_numpy(
            np.flatnonzero(~np.isin(plan.tiles[: self.examples.count], suspects))
        )


def fit_head(
    examples: Examples,
    recipe: Recipe,
    device: Device,
    progress: Progress,
    start: Head | None = None,
) -> Fitted:
    """Train a head on the examples: from random weights, or from `start` at a lower rate.

    If `progress` raises StopAndKeep, the head is returned as it stands.
    """
    fitting = _Fitting(examples, recipe, device, start)
    rate = recipe.learning_rate * (ADAPTING_RATE if start else 1)
    optimiser = torch.optim.AdamW(
        fitting.head.parameters(),
        rate,
        weight_decay=recipe.weight_decay,
        fused=device.name != "mps",
    )
    rows = torch.arange(examples.count)
    losses: list[float] = []
    try:
        for epoch in range(recipe.epochs):
            if recipe.distrusted and epoch == math.ceil(recipe.epochs / 4):
                rows = fitting.trusted()
            batches = rows[torch.randperm(len(rows), generator=fitting.generator)].split(
                recipe.batch_size
            )
            losses.append(0.0)
            for number, batch in enumerate(batches, 1):
                done = (epoch + number / len(batches)) / recipe.epochs
                if recipe.one_cycle:
                    share = min(done / 0.15, 1) * (1 + math.cos(math.pi * done)) / 2
                    optimiser.param_groups[0]["lr"] = rate * share
                loss = fitting.loss(batch)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                if not math.isfinite(value := loss.item()):
                    raise CrackError(
                        "Training failed: the loss grew without limit. Lower the learning rate."
                    )
                losses[-1] += (value - losses[-1]) / number
                progress(Step(done, f"Training, epoch {epoch + 1} of {recipe.epochs}", value))
    except StopAndKeep:
        return Fitted(fitting.finished(), losses, stopped=True)
    return Fitted(fitting.finished(), losses, stopped=False)
