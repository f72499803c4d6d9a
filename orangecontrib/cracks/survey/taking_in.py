"""A saved survey's reviews, taken into a workflow that has reviews of its own."""

import json
from typing import Any

from .document import Survey
from .review import Literals, Review
from .review_merging import JOINT, merge_literals

Literal = dict[str, Any]


Taken = dict[str, str]
"""By pixel hash, a JSON pair: the workflow's review before it took any in, and the survey's review
that it took in last. They are text, which Orange copies and saves far faster than lists."""


def _without_withdrawn(ours: Literal, before: Literal, last: Literal, given: Literal) -> Literal:
    """Our review without what came only from the `last` survey, and is not in the `given` one."""
    kept = dict(ours)
    for name, old in last.items():
        own, new, now = before.get(name), given.get(name), ours.get(name)
        if name == "note" and now:
            gone = set(old.split(JOINT)) - {*(own or "").split(JOINT), *(new or "").split(JOINT)}
            kept[name] = JOINT.join(part for part in now.split(JOINT) if part not in gone)
        elif isinstance(old, list) and now and name != "defects":
            stays = [*(own or ()), *(new or ())]
            kept[name] = [item for item in now if item not in old or item in stays]
        elif now == old != new and name != "defects":
            kept[name] = own
    review = Review(**{name: value for name, value in kept.items() if value})
    return review.literal() if review.content.literal() else {}


def taking_in(survey: Survey, reviews: Literals, taken: Taken) -> tuple[Literals, Taken]:
    """The workflow's reviews merged with the survey's, and the new value of `taken`.

    What came from an earlier survey goes when that survey does. The workflow's own edits stay.
    """
    reviews, taken, offered = dict(reviews), dict(taken), Literals()
    for photo in survey.assessed.values():
        offered[photo.hash] = merge_literals(offered.get(photo.hash, {}), photo.review.literal())
    for key, given in offered.items():
        ours = reviews.get(key, {})
        before, last = json.loads(taken.pop(key)) if key in taken else (ours, {})
        if given != last:
            is_edited = ours != merge_literals(before, last)
            ours = _without_withdrawn(ours, before, last, given) if is_edited else before
            reviews[key] = merge_literals(ours, given)
        if given:
            taken[key] = json.dumps([before, given], separators=(",", ":"))
    return {key: literal for key, literal in reviews.items() if literal}, taken
