"""Possible cracks: what reviews make of them, and what is then said of the photograph."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.measuring.quality import Quality
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.review import Review

from .surveys import after, findings_of, line, photo_with, row_of, unmeasured

LONG, BESIDE = line((100, 100), (700, 100)), line((300, 108), (600, 108))
FAINT, SEAM = line((100, 300), (500, 300), width=1.5), line((800, 50), (800, 550), width=5)
DARK = Quality(20, 2, 0.5, 600)


def doubting(*possible, cracks=(), review=None, mm_per_pixel=None, **other):
    return photo_with(findings_of(list(cracks), possible, **other), review, mm_per_pixel)


def lengths(photo):
    """Of its cracks, and of its possible ones."""
    kinds = photo.cracks, photo.possible
    return tuple(sorted(round(graded.crack.length) for graded in kind) for kind in kinds)


def test_it_is_neither_counted_nor_cleared():
    row = row_of(doubting(FAINT, SEAM))
    assert (row["verdict"], row["finding"]) == ("possible crack", "2 possible cracks")
    assert (row["cracks"], row["possible_cracks"], row["total_length_px"]) == (0, 2, 0)
    row = row_of(doubting(SEAM, cracks=[LONG]))
    assert (row["verdict"], row["finding"]) == ("cracked", "1 crack and 1 possible crack")
    assert (row["total_length_px"], row["max_width_px"]) == pytest.approx((600, 3))


def test_the_order_of_urgency():
    photos = [
        doubting(),
        doubting(quality=DARK),
        doubting(flagged=True),
        doubting(FAINT),
        doubting(FAINT, SEAM),
        doubting(cracks=[FAINT]),
    ]
    assert all(low.urgency < high.urgency for low, high in pairwise(photos))


def test_faults_are_still_said():
    row = row_of(doubting(FAINT, quality=DARK))
    assert row["finding"] == "1 possible crack; there may be more, as it is too dark"
    assert (row["verdict"], row["cracks"], row["possible_cracks"]) == ("possible crack", None, 1)
    assert doubting(flagged=True, mm_per_pixel=0.5).remark == (
        "the detector suspects a crack that could not be followed; the photograph is too coarse "
        "for a limit of 0.3 mm: it cannot show cracks under 0.5 mm"
    )
    assert after(doubting(FAINT, quality=DARK), edits.marking, True).verdict == "cannot assess"


def test_a_suspicion_without_a_line_stands_until_the_review():
    row = row_of(photo := doubting(flagged=True, mm_per_pixel=0.1))
    assert (row["verdict"], row["cracks"], row["possible_cracks"]) == ("possible crack", None, None)
    assert after(photo, edits.marking, True).remark == (
        "no crack found; the photograph is too coarse to show cracks under 0.1 mm"
    )


def test_accepting_keeps_the_detectors_measurement():
    photo = after(doubting(FAINT, SEAM, mm_per_pixel=0.1), edits.accepting, [SEAM])
    (crack,) = photo.cracks
    assert (crack.crack, crack.status, crack.band.title) == (SEAM, "reviewed", "over 0.3 mm")
    assert (photo.verdict, photo.status, photo.drawn) == ("cracked", "automatic", [])
    for found in (findings_of([SEAM]), findings_of([])):
        (crack,) = photo_with(found, photo.review).cracks
        assert crack.reviewed and crack.crack.length == pytest.approx(500)
    assert lengths(after(photo, edits.rejecting, [SEAM])) == ([], [400])


def test_a_gauge_reading_accepts_it():
    photo = doubting(unmeasured(FAINT))
    (crack,) = after(photo, edits.gauging, photo.possible[0].crack, 0.2).cracks
    assert (crack.width, crack.reviewed) == (0.2, True)
    assert after(photo, edits.gauging, photo.possible[0].crack, 0).review == Review()


def test_rejections_and_regions_apply():
    photo = after(doubting(FAINT, flagged=True), edits.rejecting, [FAINT])
    assert photo.verdict == photo_with([FAINT], photo.review).verdict == "none found"
    assert lengths(doubting(LONG, review=edits.rejecting(photo_with([LONG]), [LONG]))) == ([], [])
    photo = after(doubting(FAINT, SEAM), edits.excluding, [300, 0, 900, 600])
    assert lengths(photo) == ([], [pytest.approx(200, abs=5)])


@pytest.mark.parametrize("edit", [edits.accepting, edits.rejecting])
def test_a_decision_spares_a_close_neighbour(edit):
    accepted = [300] if edit is edits.accepting else []
    assert lengths(after(doubting(LONG, BESIDE), edit, [BESIDE])) == (accepted, [600])
    photo = after(doubting(BESIDE, cracks=[LONG]), edit, [BESIDE])
    assert lengths(photo) == ([*accepted, 600], []) and not photo.cracks[0].reviewed


@pytest.mark.parametrize(
    "review", [edits.marking(photo_with([LONG]), True), Review(traced=[[[[100, 101], [700, 101]]]])]
)
def test_an_earlier_crack_that_is_now_only_possible_counts_once(review):
    photo = doubting(LONG, review=review)
    assert lengths(photo) == ([600], []) and photo.cracks[0].reviewed
    cracks, possible = lengths(doubting(line((300, 100), (500, 100)), review=review))
    assert (sum(cracks), possible) == (pytest.approx(600, abs=15), [])

    photo = doubting(line((100, 100), (890, 100)), review=review)
    assert lengths(photo) == ([pytest.approx(600, abs=10)], [pytest.approx(190, abs=12)])
    cracks, possible = lengths(after(photo, edits.accepting, [photo.possible[0].crack]))
    assert (sum(cracks), possible) == (pytest.approx(790, abs=12), [])
    cracks, possible = lengths(after(photo, edits.rejecting, [photo.possible[0].crack]))
    assert (cracks, possible) == ([pytest.approx(600, abs=10)], [])


def test_confirmed_cracks_that_cross_a_seam_do_not_accept_it():
    crossing = [line((740, y), (860, y)) for y in range(80, 540, 60)]
    review = edits.marking(photo_with(crossing), True)
    for found in (crossing, []):
        assert lengths(doubting(SEAM, cracks=found, review=review)) == ([120] * 8, [500])


def test_marking_dismisses_what_is_open_until_the_mark_is_taken_off():
    photo = after(after(doubting(FAINT, SEAM), edits.accepting, [FAINT]), edits.marking, True)
    assert (lengths(photo), photo.status) == (([400], []), "reviewed")
    assert photo.remark == "1 crack; the review dismissed 1 possible crack"
    assert lengths(after(photo, edits.marking, False)) == ([400], [500])
    assert after(doubting(SEAM), edits.marking, True).verdict == "none found"


def test_what_a_better_detector_adds_after_the_review_shows():
    review = edits.marking(doubting(SEAM), True)
    photo = doubting(SEAM, FAINT, review=review)
    assert (lengths(photo), photo.verdict) == (([], [400]), "possible crack")
    assert (photo.status, row_of(photo)["reviewed"]) == ("new cracks", "no")
    again = after(photo, edits.marking, True)
    assert (lengths(again), again.status) == (([], []), "reviewed")
    sure = photo_with([SEAM], review)
    assert (lengths(sure), sure.status) == (([500], []), "new cracks")


LINES = [LONG, FAINT, SEAM, line((200, 30), (200, 400), width=8), line((600, 500), (630, 500))]
KINDS = st.lists(st.sampled_from(["sure", "possible", "missed"]), min_size=5, max_size=5)
STEPS = st.tuples(st.sampled_from(["accept", "reject", "mark", "detect"]), st.integers(0, 9), KINDS)


@given(st.lists(STEPS, min_size=4, max_size=14))
def test_decisions_hold_under_any_detector(steps):
    def among(lines):
        """Which of LINES they are."""
        centres = np.array([crack.centre for crack in LINES])
        return sorted(np.linalg.norm(centres - g.crack.centre, axis=1).argmin() for g in lines)

    kinds, photo = ["possible"] * 5, doubting(*LINES)
    accepted, rejected, dismissed = set(), set(), set()
    for action, number, new_kinds in steps:
        if action == "detect":
            kinds = new_kinds
            sure, possible = (
                [replace(crack) for crack, its in zip(LINES, kinds, strict=True) if its == kind]
                for kind in ("sure", "possible")
            )
            photo = doubting(*possible, cracks=sure, review=photo.review)
        elif action == "mark":
            accepted.update(among(photo.cracks))
            dismissed.update(among(photo.possible))
            photo = after(photo, edits.marking, True)
        elif offered := photo.possible if action == "accept" else photo.lines:
            chosen = offered[number % len(offered)]
            (accepted if action == "accept" else rejected).update(among([chosen]))
            edit = edits.accepting if action == "accept" else edits.rejecting
            photo = after(photo, edit, [chosen.crack])
        left = [n for n in range(5) if n not in rejected]
        assert among(photo.cracks) == [n for n in left if n in accepted or kinds[n] == "sure"]
        undecided = (n for n in left if n not in accepted | dismissed)
        assert among(photo.possible) == [n for n in undecided if kinds[n] == "possible"]
        assert (photo.verdict == "none found") == (not photo.lines)
