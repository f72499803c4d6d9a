"""The detector as an Orange model and learner.

Users' saved models are pickles, so these classes must keep their names, module and attributes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Domain, Table

from ..detection.comparison import Trained
from ..detection.detector import Detector
from ..detection.recipes import DEFAULT, Recipe
from ..detection.scoring import score
from ..errors import CrackError
from ..imaging.labels import CRACKED, SOUND, Meanings, innermost_meaning, remembered_meanings
from ..imaging.reading import Skipped, describe_skipped
from ..progress import Progress, silent
from . import labelling, locations


def _is_binary(variable: DiscreteVariable | None, chosen: Meanings) -> bool:
    return variable is not None and labelling.value_meanings(variable, chosen) in (
        [CRACKED, SOUND],
        [SOUND, CRACKED],
    )


def refuse_skipped(skipped: list[Skipped]) -> None:
    """Raise CrackError if any image was skipped.

    Orange's models cannot predict "unknown", and an unreadable image must not pass as uncracked.
    """
    if skipped:
        raise CrackError(describe_skipped(skipped))


class CrackOrSoundModel(Model):
    """The base of models that predict cracked or uncracked, in each table's own label names."""

    def __init__(self, labels: DiscreteVariable | None, meanings: Meanings) -> None:
        if not _is_binary(labels, meanings):
            labels, meanings = DiscreteVariable(labelling.CONDITION, labelling.CLASSES), {}
        super().__init__(Domain([], labels))
        self.meanings = dict(meanings)
        self.used_vals = [np.arange(2)]

    def _class_meanings(self) -> list[str | None]:
        """The meaning of each of the model's class values.

        A model saved by version 0.2 may have a value such as "sound/CW"; its last known part
        decides.
        """
        return [self.meanings.get(v) or innermost_meaning(v) for v in self.domain.class_var.values]

    def crack_probability(self, data: Table) -> np.ndarray:
        """Each row's probability of a crack, from 0 to 1. Above one half means cracked."""
        raise NotImplementedError

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """Keep the table as it is: converting would give it the training images' folder."""
        return data

    def predict(self, _x: np.ndarray) -> np.ndarray:
        raise CrackError("This model needs a table of images.")

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        probability = self.crack_probability(data)
        crack = self._class_meanings().index(CRACKED)
        probabilities = np.column_stack([probability, 1 - probability][:: -1 if crack else 1])
        return np.where(probability > 0.5, crack, 1 - crack).astype(float), probabilities

    def get_backmappers(self, data: Table) -> tuple[list[Callable[..., Any]] | None, list[int]]:
        """Match the model's classes to the table's by meaning, such as "CD" to "Positive"."""
        labels = labelling.label_variable(data.domain)
        if labels is None or not data.domain.class_vars:
            return None, []
        theirs = labelling.value_meanings(labels, labelling.known_meanings(data, self.meanings))
        ours = self._class_meanings()
        places = np.array([theirs.index(m) if m in theirs else np.nan for m in ours], float)
        if np.isnan(places).any():
            return super().get_backmappers(data)
        return [lambda values: places[np.asarray(values, int)]], [len(theirs)]


class CrackModel(CrackOrSoundModel):
    """A Detector as an Orange model. It reads each row's image, and ignores the features."""

    def __init__(self, detector: Detector, labels: DiscreteVariable | None = None) -> None:
        super().__init__(labels, detector.labels)
        self.detector = detector
        self.name = "Crack detector"

    def crack_probability(self, data: Table) -> np.ndarray:
        scores = score(self.detector, locations.image_paths(data))
        refuse_skipped(scores.skipped)
        return self.detector.probability(scores.values)


class FCDDLearner(Learner):
    """An Orange learner that trains a detector on a table's images by `recipe`."""

    keep_worse = False  # also for learners that were saved without it

    def __init__(
        self, recipe: Recipe = DEFAULT, meanings: Meanings | None = None, keep_worse: bool = False
    ) -> None:
        super().__init__()
        self.keep_worse = keep_worse
        self.recipe = recipe
        self.meanings = dict(meanings or {})
        self.name = f"FCDD ({recipe.name})"

    def incompatibility_reason(self, domain: Domain) -> str | None:
        labels = labelling.label_variable(domain)
        if labels is None or _is_binary(
            labels, labelling.answers(domain) | remembered_meanings(self.meanings)
        ):
            return None
        return (
            "The target must have one value for cracked and one for uncracked. "
            "Load the folder with Crack Images, or merge the values in Edit Domain."
        )

    def fit_storage(self, data: Table) -> CrackModel:
        return CrackModel(self.train(data).detector, labelling.label_variable(data.domain))

    def train(self, data: Table, progress: Progress = silent) -> Trained:
        """The new detector, its check, and the files that could not be read."""
        paths = locations.image_paths(data)
        meanings = {**labelling.known_meanings(data), **self.meanings}
        truth = labelling.training_truth(data, meanings)
        from ..detection.training import train

        trained = train(
            paths, truth, locations.source_groups(data), self.recipe, progress, meanings
        )
        return replace(trained, keep_worse=self.keep_worse)
