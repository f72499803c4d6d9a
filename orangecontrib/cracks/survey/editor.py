"""A survey's reviews while they are being made, with undo and redo."""

import getpass
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from . import edits
from .assessment import Assessment
from .document import Survey
from .inspection import drawn_for
from .notes import Defect
from .review import Literals, Review

NO_REVIEW = Review()


def login_name() -> str:
    """The name of this computer's user, for a reviewer who has given none."""
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # an account with no name
        return "unknown"


class Editor:
    """Holds the newest reviews, so an edit need not wait for `survey` to be reassessed.

    `reviews` is replaced, never changed. `on_change` is given the changed photographs' literals
    as they were, and as they are now.
    """

    def __init__(
        self, reviews: Literals, on_change: Callable[[Literals, Literals], None] | None = None
    ) -> None:
        self.reviews, self._on_change = reviews, on_change
        self.survey: Survey | None = None
        self.reviewer = ""
        self._unedited: Literals = {}
        self._undo: list[Literals] = []
        self._redo: list[Literals] = []
        self._typing: tuple[str, object] | None = None  # whose note was the last edit
        self._ahead: dict[int, tuple[object, Assessment]] = {}  # with the literal that it is of

    def use(self, survey: Survey | None) -> None:
        """From now on, edits apply to this survey's photographs."""
        self.survey, self._ahead = survey, {}

    def replace_reviews(self, reviews: Literals) -> None:
        """Takes reviews that did not come from edits. Undoing would now lose them, so it ends."""
        if reviews != self.reviews:
            self.reviews, self._undo, self._redo, self._typing = reviews, [], [], None

    @property
    def unedited(self) -> Literals:
        """The reviews as they would be without this editor's edits."""
        return self.reviews | self._unedited

    def photo(self, index: int) -> Assessment:
        """A photograph under its newest review, but for new traces, which `reassessed` measures."""
        assert self.survey is not None
        assessed = self.survey.assessed[index]
        literal = self.reviews.get(assessed.hash)
        made_from, known = self._ahead.get(index, (..., assessed))
        if made_from is not literal:
            known = self._under(Review(**literal) if literal else NO_REVIEW, known, assessed)
            self._ahead[index] = literal, known
        return known

    @staticmethod
    def _under(review: Review, known: Assessment, assessed: Assessment) -> Assessment:
        if review == known.review:
            return known
        if known.review.without_notes == review.without_notes:
            return known.with_note(review)
        drawn = drawn_for(review.lost(known.findings), assessed.drawn)
        return replace(known, review=review, drawn=drawn)

    def edit(self, indices: Sequence[int], change: Callable[[Assessment], Review]) -> bool:
        """Applies a function of `edits` to these photographs. True if anything changed."""
        photos, reviewer = map(self.photo, indices), self.reviewer.strip() or login_name()
        return self.put({p.hash: edits.signed(p, change(p), reviewer).literal() for p in photos})

    def type_note(self, index: int, note: str, defect: Defect | None = None) -> bool:
        """Like `edit` with `edits.noting`, but a run of keystrokes is undone as one."""
        subject, typing = (self.photo(index).hash, defect and defect.number), self._typing
        if changed := self.edit([index], lambda photo: edits.noting(photo, note, None, defect)):
            self._typing = subject
            if typing == subject:
                self._undo.pop()
        return changed

    def put(self, literals: Literals) -> bool:
        """Gives photographs these reviews, in one step that can be undone. True if any changed."""
        if before := self._store(literals):
            self._undo.append(before)
            self._redo, self._typing = [], None
        return bool(before)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def undo(self) -> list[str]:
        """Takes back the last step, and gives the hashes of the photographs that changed."""
        return self._step(self._undo, self._redo)

    def redo(self) -> list[str]:
        """As `undo`, for the last step that was taken back. Any new edit ends that chance."""
        return self._step(self._redo, self._undo)

    def _step(self, source: list[Literals], target: list[Literals]) -> list[str]:
        self._typing = None
        if not source:
            return []
        target.append(self._store(source.pop()))
        return list(target[-1])

    def remember_scales(self) -> None:
        """Reviews from version 0.2 do not say at which scale they were made: take the present."""
        photos = self.survey.assessed.values() if self.survey else ()
        self._store(
            {
                photo.hash: {**literal, "reviewed_scale": photo.scale_record}
                for photo in photos
                if (literal := self.reviews.get(photo.hash, {})).get("reviewed")
                and "reviewed_scale" not in literal
            }
        )

    def _store(self, literals: Mapping[str, dict[str, Any]]) -> Literals:
        after = {key: new for key, new in literals.items() if new != self.reviews.get(key, {})}
        before = {key: self.reviews.get(key, {}) for key in after}
        if after:
            self.reviews = {key: new for key, new in (self.reviews | after).items() if new}
            self._unedited = before | self._unedited
            if self._on_change:
                self._on_change(before, after)
        return before
