"""A survey's reviews while they are being made, with undo."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from . import edits
from .assessment import Assessment, assess
from .inspection import Inspection, drawn_for
from .review import Review

Literals = dict[str, dict[str, Any]]
"""From the hash of a photograph's content to its review's literal."""


class Editor:
    """Every edit starts from the result of the last, however far behind `inspection` is.

    `reviews` is replaced, never changed. `on_change` is given the changed photographs' literals
    as they were, and as they are now.
    """

    def __init__(
        self, reviews: Literals, on_change: Callable[[Literals, Literals], None] | None = None
    ) -> None:
        self.reviews, self._on_change = reviews, on_change
        self.inspection: Inspection | None = None
        self._undo: list[Literals] = []
        self._typing: str | None = None  # the photograph whose note was the last edit
        self._ahead: dict[int, Assessment] = {}

    def use(self, inspection: Inspection | None) -> None:
        self.inspection, self._ahead = inspection, {}

    def photo(self, index: int) -> Assessment:
        """As its review leaves it now, but for new traces, which `reassessed` measures."""
        assert self.inspection is not None
        inspected = self.inspection.assessed[index]
        known, said = self._ahead.get(index, inspected), self.reviews.get(inspected.hash, {})
        if known.review.literal() == said:
            return known
        review = Review(**said)
        if replace(known.review, note=review.note) == review:
            known = replace(known, review=review)
        else:
            drawn = drawn_for(review.lost(known.findings), inspected.drawn)
            given = known.photograph, known.hash, known.findings
            known = assess(*given, review, drawn, self.inspection.criteria)
        self._ahead[index] = known
        return known

    def edit(self, indices: Sequence[int], change: Callable[[Assessment], Review]) -> bool:
        """Whether anything changed. `change` is a function of `edits`."""
        photos = map(self.photo, indices)
        return self.put({photo.hash: change(photo).literal() for photo in photos})

    def type_note(self, index: int, note: str) -> bool:
        """Like `edit`, but a run of keystrokes is undone as one."""
        digest, typing = self.photo(index).hash, self._typing
        if changed := self.edit([index], lambda photo: edits.noting(photo, note)):
            self._typing = digest
            if typing == digest:
                self._undo.pop()
        return changed

    def put(self, literals: Literals) -> bool:
        """Gives photographs these reviews, in one step that can be undone."""
        if before := self._store(literals):
            self._undo.append(before)
            self._typing = None
        return bool(before)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> list[str]:
        """The hashes of the photographs that it changed."""
        self._typing = None
        return list(self._store(self._undo.pop())) if self._undo else []

    def remember_scales(self) -> None:
        """Reviews from version 0.2 do not say at which scale they were made: take the present."""
        photos = self.inspection.assessed.values() if self.inspection else ()
        self._store(
            {
                photo.hash: {**said, "reviewed_scale": edits.at_present_scale(photo)}
                for photo in photos
                if (said := self.reviews.get(photo.hash, {})).get("reviewed")
                and "reviewed_scale" not in said
            }
        )

    def _store(self, literals: Mapping[str, dict[str, Any]]) -> Literals:
        after = {key: said for key, said in literals.items() if said != self.reviews.get(key, {})}
        before = {key: self.reviews.get(key, {}) for key in after}
        if after:
            self.reviews = {key: said for key, said in (self.reviews | after).items() if said}
            if self._on_change:
                self._on_change(before, after)
        return before
