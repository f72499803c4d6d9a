"""Which detector a widget uses, and what it and its report say about that detector."""

from Orange.data import Table

from ...adapters.models import CrackModel
from ...adapters.scores import detector_of
from ...detection.detector import Detector
from ...wording import of_each_class
from .builtin_widget import BuiltinWidget

WAITING = "Waiting for the connected model."


def detector_for(
    widget: BuiltinWidget, model: CrackModel | None, data: Table | None
) -> Detector | None:
    """The connected model's detector, else the one that scored `data`, else the built-in one.

    Returns None if the Model input is connected but no model has arrived yet, so that the widget
    waits rather than show another detector's results.
    """
    if model is not None or widget.is_linked("Model"):
        return model and model.detector
    if data and (scorer := detector_of(data)):
        return scorer
    widget.note_builtin_in_use()
    return widget.builtin


def model_facts(detector: Detector) -> dict[str, object]:
    """The detector's name, training and threshold, by the titles shown in widgets and reports."""
    record = detector.training
    facts: dict[str, object] = {"Detector": detector.name}
    images = of_each_class(record["sound_images"], record["cracked_images"])
    if "losses" in record:
        epochs = f"{len(record['losses'])}" + (", stopped early" if record["stopped_early"] else "")
        facts |= {
            "Pretrained on": detector.backbone.pretraining,
            "Trained on": images,
            "Epochs": epochs,
        }
    elif "taught_by" in record:
        facts["Last taught by"] = images + (", stopped early" if record["stopped_early"] else "")
    else:
        facts["Trained on"] = detector.backbone.pretraining
    return {**facts, "Threshold": f"{detector.threshold:.3g} ({detector.threshold_rule})"}
