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
"""Maps a label's name to CRACKED, SOUND or IGNORED."""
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
    """The labels in `names` could mean cracked or uncracked, so the user must say which."""

    def __init__(self, names: Sequence[str], cause: str = "") -> None:
        listed = ", ".join(f"'{name}'" for name in names[:5]) + (", …" if len(names) > 5 else "")
        question = f"It is unclear whether these labels mean cracked or uncracked: {listed}."
        super().__init__(cause or question)
        self.names = list(names)


def _recognised_names(path: str) -> list[tuple[str, str]]:
    """(normalised name, meaning) for each recognised folder name in a path, outermost first."""
    pieces = (re.sub(r"[\W_]", "", piece) for piece in re.split(r"[/\\]", path.casefold()))
    return [(p, m) for p in pieces for m, pattern in _PATTERNS.items() if pattern.fullmatch(p)]


def recognise(name: str) -> str | None:
    """CRACKED or SOUND for a common label, such as "Positive" or "no_crack"; otherwise None.

    `name` may be a folder path. The recognised names in it must then agree.
    """
    names = _recognised_names(name)
    # In "cracks/Negative" the outer folder names the collection; in "cracks/good" it may not.
    if names and re.fullmatch(f"(?:{_DENIAL}){_TAIL}", names[-1][0]):
        names = list(dropwhile(lambda pair: _TOPIC.fullmatch(pair[0]), names))
    meanings = {meaning for _, meaning in names}
    return meanings.pop() if len(meanings) == 1 else None


def innermost_meaning(name: str) -> str | None:
    """The meaning of the last recognised name in a folder path, even if earlier ones disagree."""
    return next((meaning for _, meaning in reversed(_recognised_names(name))), None)


def answers_to(question: str, names: Iterable[str]) -> dict[str, str]:
    """The meanings of the yes/no values in `names`, under a column heading such as "Cracked?".

    Under "crack_free", yes means uncracked. The result is empty if the heading is not recognised or
    does not contain "crack".
    """
    yes = recognise(question) if "crack" in question.casefold() else None
    if yes is None:
        return {}
    answers = dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, SOUND if yes == CRACKED else CRACKED)
    return {name: answers[name.casefold()] for name in names if name.casefold() in answers}


def meanings_of(names: Iterable[str], chosen: Meanings | None = None) -> dict[str, str]:
    """The meaning of each name: from the user's `chosen` if it is there, else by `recognise`.

    Raises `UnclearLabels` for the names that neither explains.
    """
    found = {name: (chosen or {}).get(name) or recognise(name) for name in names}
    if unclear := [name for name, meaning in found.items() if meaning is None]:
        raise UnclearLabels(unclear)
    return {name: meaning for name, meaning in found.items() if meaning}


def remembered_meanings(chosen: Meanings) -> dict[str, str]:
    """The user's choices that a model should store for later jobs.

    A recognised label, such as "cracked", that was ignored in one job is not ignored in the next.
    """
    return {name: m for name, m in chosen.items() if m != IGNORED or not recognise(name)}


def truth_of(names: Sequence[str | None], chosen: Meanings | None = None) -> np.ndarray:
    """For each image's label, 1 (cracked), 0 (uncracked) or NaN (no label, or an ignored one)."""
    meanings = meanings_of(sorted({name for name in names if name is not None}), chosen)
    return np.array([np.nan if name is None else TRUTH[meanings[name]] for name in names])
