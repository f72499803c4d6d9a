"""A photograph's verdict, and the sentence that explains it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..measuring.findings import Findings
from ..measuring.quality import Quality
from ..wording import counted
from .mapping import Scale
from .review import Outcome, Review
from .standards import Standard, length_text

# Tables hold these values, and saved workflows rest on their order.
VERDICTS = ("cracked", "none found", "cannot assess", "possible crack", "other defect")
CRACKED, NONE_FOUND, CANNOT_ASSESS, POSSIBLE_CRACK, OTHER_DEFECT = VERDICTS
# As people read them, the most urgent first.
VERDICT_TEXTS = {
    CRACKED: CRACKED,
    OTHER_DEFECT: OTHER_DEFECT,
    POSSIBLE_CRACK: POSSIBLE_CRACK,
    CANNOT_ASSESS: CANNOT_ASSESS,
    NONE_FOUND: "no crack found",
}
WHOLLY = 0.98  # a drag over a whole photograph leaves a rim


class Verdict(NamedTuple):
    name: str  # one of VERDICTS
    remark: str
    is_assessed: bool  # its count of cracks means something, even if that is zero


def share_excluded(findings: Findings, review: Review) -> float:
    """The excluded share, from 0 to 1, of the part of a photograph that holds data."""
    if not review.regions:
        return 0.0
    if findings.surface is not None and len(findings.surface):
        return 1 - float(review.outside(findings.surface).mean())
    return review.regions.share(findings.shape)


def _fault(quality: Quality, scale: Scale | None, limit: float, unit: str) -> str | None:
    if quality.fault or not scale or (finest := quality.finest * scale.coarsest) <= limit:
        return quality.fault
    return (
        f"too coarse for a limit of {length_text(limit, unit, 3)}: it cannot show cracks under "
        f"{length_text(finest, unit)}"
    )


def _no_crack_found(quality: Quality, excluded: float, scale: Scale | None, unit: str) -> str:
    finest = quality.finest
    size = length_text(finest * scale.coarsest, unit) if scale else f"{finest:.2g} px"
    outside = f" outside the excluded regions ({100 * excluded:.2g} % of it)" if excluded else ""
    empty = 100 * (1 - quality.covered)
    blank = f"; {empty:.0f} % of it is blank, or behind a scale card" if empty >= 1 else ""
    coarse = f"the photograph is too coarse to show cracks under {size}"
    return f"{VERDICT_TEXTS[NONE_FOUND]}{outside}; {coarse}{blank}"


def with_other_defects(verdict: Verdict, kinds: Sequence[str]) -> Verdict:
    """A verdict on cracks, for a photograph that also has defects of these kinds."""
    if not kinds:
        return verdict
    counts = Counter(kinds).items()
    named = ", ".join(kind if count == 1 else f"{kind} ({count})" for kind, count in counts)
    if verdict.name == CRACKED:
        return verdict._replace(remark=f"{verdict.remark}; {named}")
    return Verdict(OTHER_DEFECT, f"{named}; {verdict.remark}", verdict.is_assessed)


def verdict_of(
    findings: Findings,
    review: Review,
    left: Outcome,
    scale: Scale | None,
    standard: Standard,
    unit: str,
) -> Verdict:
    """The verdict on what the review has `left` of the findings."""
    fault = _fault(findings.quality, scale, standard.limits[0], unit)
    if left.cracks or left.possible:
        kinds = (left.cracks, "crack"), (left.possible, "possible crack")
        found = " and ".join(counted(len(lines), kind) for lines, kind in kinds if lines)
        remark = f"{found}; there may be more, as it is {fault}" if fault else found
        if left.cracks:
            return Verdict(CRACKED, remark, True)
        return Verdict(POSSIBLE_CRACK, remark, not fault)
    if (excluded := share_excluded(findings, review)) > WHOLLY:
        return Verdict(CANNOT_ASSESS, "all of it is excluded", False)
    if findings.flagged and not (findings.cracks or findings.possible or review.reviewed):
        remark = "the detector suspects a crack that could not be followed"
        remark += f"; the photograph is {fault}" if fault else ""
        return Verdict(POSSIBLE_CRACK, remark, False)
    if fault:
        return Verdict(CANNOT_ASSESS, fault, False)
    return Verdict(NONE_FOUND, _no_crack_found(findings.quality, excluded, scale, unit), True)
