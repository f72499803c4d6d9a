"""The detector that a workflow's reviews have taught, which is saved in the workflow."""

import base64
from contextlib import suppress

from ...detection.detector import Detector
from ...detection.model_file import from_bytes, to_bytes


def _key(start: Detector) -> str:
    return f"{start.mask_identity} {start.threshold!r}"


class TaughtModel:
    """`stored` is the widget's own setting: the model's file, and which detector it came from."""

    def __init__(self, stored: dict[str, str]) -> None:
        self._stored = stored
        self._loaded: Detector | None = None

    def __bool__(self) -> bool:
        return bool(self._stored)

    def of(self, start: Detector) -> Detector | None:
        """The taught detector if it came from `start`. Raises CrackError if it is damaged."""
        if self._stored.get("start") != _key(start):
            return None
        if self._loaded is None:
            content = b""
            with suppress(ValueError):  # `from_bytes` then says that it is damaged
                content = base64.b64decode(self._stored["model"])
            self._loaded = from_bytes(content, "The taught model in this workflow")
        return self._loaded

    def keep(self, start: Detector, taught: Detector) -> None:
        self._stored.update(start=_key(start), model=base64.b64encode(to_bytes(taught)).decode())
        self._loaded = taught

    def forget(self) -> None:
        self._stored.clear()
        self._loaded = None
