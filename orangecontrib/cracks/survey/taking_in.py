"""A saved survey's reviews, taken into a workflow that has reviews of its own."""

from typing import Any, TypedDict

from .document import Survey
from .review import Literals, Review
from .review_merging import JOINT, merge_literals

Literal = dict[str, Any]


class Taken(TypedDict):
    before: Literal  # the workflow's review before it took any in
    given: Literal  # the survey's review, when it was last taken in


def _without_withdrawn(ours: Literal, last: Taken, given: Literal) -> Literal:
    """Our review without what came from the last survey and is not in this one."""
    kept = dict(ours)
    for name, old in last["given"].items():
        own, new, now = last["before"].get(name), given.get(name), ours.get(name)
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


def taking_in(
    survey: Survey, reviews: Literals, taken: dict[str, Taken]
) -> tuple[Literals, dict[str, Taken]]:
    """The workflow's reviews merged with the survey's, and the new value of `taken`.

    What came from an earlier survey goes when that survey does. The workflow's own edits stay.
    """
    reviews, taken, offered = dict(reviews), dict(taken), Literals()
    for photo in survey.assessed.values():
        offered[photo.hash] = merge_literals(offered.get(photo.hash, {}), photo.review.literal())
    for key, given in offered.items():
        ours = reviews.get(key, {})
        last = taken.get(key, Taken(before=ours, given={}))
        if given == last["given"]:
            continue
        if ours == merge_literals(last["before"], last["given"]):  # it was not edited since
            ours = last["before"]
        else:
            ours = _without_withdrawn(ours, last, given)
        reviews[key] = merge_literals(ours, given)
        taken[key] = Taken(before=last["before"], given=given)
        if not given:
            del taken[key]
    return {key: literal for key, literal in reviews.items() if literal}, taken
