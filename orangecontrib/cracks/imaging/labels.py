"""Which folder or class names mean a crack."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Final

import numpy as np

from ..errors import CrackError

CRACKED: Final = "cracked"
SOUND: Final = "uncracked"
IGNORED: Final = "ignored"
Meanings = Mapping[str, str]
"""A label's name to CRACKED, SOUND or IGNORED."""
TRUTH: Mapping[str, float] = {CRACKED: 1.0, SOUND: 0.0, IGNORED: np.nan}

_CRACK = "(?:crack(?:s|ed|ing)?|damaged?|defect(?:s|ive)?|anomal(?:y|ies|ous))"
_TAIL = "(?:images?|photos?|pictures?|tiles?|concrete)?"
_DENIAL = f"(?:no|non|not|un|without){_CRACK}|{_CRACK}(?:free|less)|negatives?|neg"
# Whole names only: a name that merely contains "crack" may well deny it.
_PATTERNS = {
    SOUND: re.compile(f"(?:{_DENIAL}|sound|normal|good|ok|intact|healthy|u[dwp]){_TAIL}"),
    CRACKED: re.compile(f"(?:(?:with|has|is)?{_CRACK}|positives?|pos|abnormal|c[dwp]){_TAIL}"),
}
_TOPIC = re.compile(f"crack(?:s|ing)?{_TAIL}")
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


class UnclearLabels(CrackError):
    def __init__(self, names: Sequence[str], cause: str = "") -> None:
        listed = ", ".join(f"'{name}'" for name in names[:5]) + (", …" if len(names) > 5 else "")
        question = f"It is unclear whether these labels mean cracked or uncracked: {listed}."
        super().__init__(cause or question)
        self.names = list(names)


def _usual_names(path: str) -> list[tuple[str, str]]:
    """The letters and the meaning of each usual name in a folder path, the outermost first."""
    pieces = (re.sub(r"[\W_]", "", piece) for piece in re.split(r"[/\\]", path.casefold()))
    return [(p, m) for p in pieces for m, pattern in _PATTERNS.items() if pattern.fullmatch(p)]


def recognise(name: str) -> str | None:
    """CRACKED or SOUND for a usual name, and for a folder path whose usual names agree."""
    names = _usual_names(name)
    # In "cracks/Negative" the outer folder names the collection; in "cracks/good" it may not.
    if names and re.fullmatch(f"(?:{_DENIAL}){_TAIL}", names[-1][0]):
        names = list(dropwhile(lambda said: _TOPIC.fullmatch(said[0]), names))
    meanings = {meaning for _, meaning in names}
    return meanings.pop() if len(meanings) == 1 else None


def innermost_meaning(name: str) -> str | None:
    """What the last usual name in a folder path says, even against those before it."""
    return next((meaning for _, meaning in reversed(_usual_names(name))), None)


def answers_to(question: str, names: Iterable[str]) -> dict[str, str]:
    """What yes and no mean under a heading such as "Cracked?" or "crack_free"."""
    yes = recognise(question) if "crack" in question.casefold() else None
    if yes is None:
        return {}
    said = dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, SOUND if yes == CRACKED else CRACKED)
    return {name: said[name.casefold()] for name in names if name.casefold() in said}


def meanings_of(names: Iterable[str], chosen: Meanings | None = None) -> dict[str, str]:
    """The meaning of each name, the user's choice first. Never guesses."""
    found = {name: (chosen or {}).get(name) or recognise(name) for name in names}
    if unclear := [name for name, meaning in found.items() if meaning is None]:
        raise UnclearLabels(unclear)
    return {name: meaning for name, meaning in found.items() if meaning}


def remembered_meanings(chosen: Meanings) -> dict[str, str]:
    """What a model should remember: leaving "cracked" out of one job does not unsay its meaning."""
    return {name: m for name, m in chosen.items() if m != IGNORED or not recognise(name)}


def truth_of(names: Sequence[str | None], chosen: Meanings | None = None) -> np.ndarray:
    """For each image 1 (cracked), 0 (sound) or NaN (no label, or one to be ignored)."""
    meanings = meanings_of(sorted({name for name in names if name is not None}), chosen)
    return np.array([np.nan if name is None else TRUTH[meanings[name]] for name in names])
