"""Errors whose text is written for the user."""


class CrackError(ValueError):
    """Something the user can put right. A ValueError, since Predictions catches only those."""


class UnreadableImage(CrackError):
    """One file cannot be used; the rest of the job goes on."""


class WeightsUnavailable(CrackError):
    """Pretrained weights are missing, damaged or meant for another network."""
