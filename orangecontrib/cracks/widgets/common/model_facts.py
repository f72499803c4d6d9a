"""What widgets and their reports say about a detector."""

from ...detection.detector import Detector


def model_facts(detector: Detector) -> dict[str, object]:
    record = detector.training
    epochs = f"{len(record['losses'])}" + (", stopped early" if record["stopped_early"] else "")
    return {
        "Detector": detector.name,
        "Pretrained on": detector.backbone.pretraining,
        "Trained on": "{sound_images} sound and {cracked_images} cracked images".format_map(record),
        "Epochs": epochs,
        "Threshold": f"{detector.threshold:.3g} ({detector.threshold_rule})",
    }
