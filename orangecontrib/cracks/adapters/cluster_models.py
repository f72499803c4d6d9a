"""Models that put new images into known clusters.

Users' saved models are pickles, so these classes must keep their names, module and attributes.
"""

from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table

from ..errors import CrackError
from ..exploration.neighbours import Space, nearest, usable_rows
from ..imaging.labels import Meanings
from .models import CrackOrSoundModel


class Placer:
    """Assigns each new image to the cluster of the nearest image that was clustered."""

    def __init__(
        self, features: Domain, space: Space, points: np.ndarray, clusters: np.ndarray
    ) -> None:
        self.features, self.points, self.clusters = features, points, clusters
        self.distance, self.means = space.distance, space.means

    def __call__(self, data: Table) -> np.ndarray:
        """The cluster number of each row."""
        vectors = data.transform(self.features).X
        if len(usable_rows(vectors)) < len(data):
            raise CrackError("Some rows have none of the features that were clustered.")
        queries = Space(self.distance, self.means).points(vectors)
        return self.clusters[nearest(queries, self.points)[:, 0]]


class ClusterModel(Model):
    """Predicts an image's cluster. `codes` gives each cluster's value in `variable`."""

    def __init__(self, placer: Placer, variable: DiscreteVariable, codes: np.ndarray) -> None:
        super().__init__(Domain([], variable))
        self.placer, self.codes = placer, codes
        self.name = "Clusters"

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        return data

    def get_backmappers(self, _data: Table) -> tuple[None, list[int]]:
        return None, []

    def predict_storage(self, data: Table) -> np.ndarray:
        return self.codes[self.placer(data)]


class ClusterDetector(CrackOrSoundModel):
    """Gradišar and Dolenc's detector, which gives an image the majority label of its cluster.

    `chances` holds each cluster's probability of a crack, from 0 to 1.
    """

    def __init__(
        self,
        placer: Placer,
        chances: np.ndarray,
        labels: DiscreteVariable | None,
        meanings: Meanings,
    ) -> None:
        super().__init__(labels, meanings)
        self.placer, self.chances = placer, chances
        self.name = "Cluster detector"

    def crack_probability(self, data: Table) -> np.ndarray:
        return self.chances[self.placer(data)]
