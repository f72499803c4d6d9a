"""The detector as an Orange model and learner. Saved models name these classes by their place."""

from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Domain, Table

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
    """Orange's models cannot say "unknown", and an unreadable image is never called sound."""
    if skipped:
        raise CrackError(describe_skipped(skipped))


class CrackOrSoundModel(Model):
    """Tells cracked from sound, in the words of whichever table it is given."""

    def __init__(self, labels: DiscreteVariable | None, meanings: Meanings) -> None:
        if not _is_binary(labels, meanings):
            labels, meanings = DiscreteVariable(labelling.CONDITION, labelling.CLASSES), {}
        super().__init__(Domain([], labels))
        self.meanings = dict(meanings)
        self.used_vals = [np.arange(2)]

    def _class_meanings(self) -> list[str | None]:
        """A model saved by version 0.2 may have a class such as "sound/CW", read by its end."""
        return [self.meanings.get(v) or innermost_meaning(v) for v in self.domain.class_var.values]

    def crack_probability(self, data: Table) -> np.ndarray:
        raise NotImplementedError

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """Converting would swap the table's folder for the one that the model was trained on."""
        return data

    def predict(self, _x: np.ndarray) -> np.ndarray:
        raise CrackError("This model needs a table of images.")

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        chance = self.crack_probability(data)
        crack = self._class_meanings().index(CRACKED)
        probabilities = np.column_stack([chance, 1 - chance][:: -1 if crack else 1])
        return np.where(chance > 0.5, crack, 1 - crack).astype(float), probabilities

    def get_backmappers(self, data: Table) -> tuple[list[Callable[..., Any]] | None, list[int]]:
        """Match classes by meaning: by name, CD/UD against Negative/Positive would match none."""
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
    def __init__(self, detector: Detector, labels: DiscreteVariable | None = None) -> None:
        super().__init__(labels, detector.labels)
        self.detector = detector
        self.name = "Crack detector"

    def crack_probability(self, data: Table) -> np.ndarray:
        scores = score(self.detector, locations.image_paths(data))
        refuse_skipped(scores.skipped)
        return self.detector.probability(scores.values)


class FCDDLearner(Learner):
    def __init__(self, recipe: Recipe = DEFAULT, meanings: Meanings | None = None) -> None:
        super().__init__()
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
        return self.train(data)[0]

    def train(self, data: Table, progress: Progress = silent) -> tuple[CrackModel, list[Skipped]]:
        paths = locations.image_paths(data)
        meanings = {**labelling.known_meanings(data), **self.meanings}
        truth = labelling.training_truth(data, meanings)
        from ..detection.training import train

        trained = train(
            paths, truth, locations.source_groups(data), self.recipe, progress, meanings
        )
        return CrackModel(trained.detector, labelling.label_variable(data.domain)), trained.skipped
