"""Comparing two visits: each kind of change, and none that the photographs do not show."""

import functools

import numpy as np
import pytest

from orangecontrib import cracks
from orangecontrib.cracks.changes.counterparts import spot_of
from orangecontrib.cracks.survey import edits

from .support import Page, rows, run
from .surveys import edited
from .walls import at, bare, course, in_view, length_of, photographed

SAME, WIDENED = course((200, 160), (620, 180)), course((200, 240), (600, 250))
GROWN, FRESH = course((200, 320), (620, 320)), course((220, 400), (400, 410))
FILLED, BEYOND = course((460, 400), (620, 420)), course((110, 200), (115, 480))
BEFORE = [(SAME, 3), (WIDENED, 4), (GROWN[:700], 2.5), (FILLED, 6), (BEYOND, 2)]
AFTER = [(SAME, 3), (WIDENED, 5.3), (GROWN, 2.5), (FRESH, 8), (BEYOND, 2)]
FIRST, SECOND = {"old.jpg": at(400, 330)}, {"new.jpg": at(470, 320, 0.9, 15, 40, 5)}


@functools.cache
def visits():
    return photographed(FIRST, BEFORE), photographed(SECOND, AFTER, relit=1)


def on(changes, path):
    """The change of the crack that runs along this course."""
    for change in changes.cracks:
        camera = SECOND["new.jpg"] if change.later else FIRST["old.jpg"]
        points = (change.later or change.earlier).graded.crack.points
        if np.linalg.norm(points - in_view(camera, path[[100]]), axis=1).min() < 6:
            return change
    raise AssertionError("it is not listed")


def test_each_kind_of_change_with_its_amount():
    changes = cracks.compare(*visits())
    expected = ["wider", "new", "longer", "not found", "not seen", "unchanged"]
    assert [
        on(changes, p).change for p in (WIDENED, FRESH, GROWN, FILLED, BEYOND, SAME)
    ] == expected
    assert [change.change for change in changes.cracks] == expected
    longer, wider = on(changes, GROWN).longer.millimetres, on(changes, WIDENED).wider.millimetres
    assert abs(longer.value - length_of(GROWN[700:])) < longer.error < 25
    assert abs(wider.value - 1.3) < 0.4 < wider.error < 1.3


def test_numbers_carry_over_and_a_new_crack_takes_none_that_was_used(tmp_path):
    earlier, later = visits()
    noted = edited(later, 0, edits.noting, "wet", True, later.assessed[0].cracks[0])
    changes = cracks.compare(earlier, noted)
    for path in (SAME, WIDENED, GROWN):
        assert on(changes, path).later.graded.number == on(changes, path).earlier.graded.number
    assert on(changes, FRESH).later.graded.number == 6
    cracks.save_survey(changes.later, tmp_path / "survey.json")
    photo = cracks.open_survey(tmp_path).assessed[0]
    assert [g.number for g in photo.cracks] == [6, 2, 3, 4]
    assert photo.said_of(photo.cracks[0]) == ("wet", True)


def test_what_a_detector_missed_on_either_visit_is_no_change():
    earlier = photographed(FIRST, BEFORE, [(SAME[:300], 3), (FILLED, 6)])
    later = photographed(SECOND, BEFORE, BEFORE[:3], relit=1)
    changes = cracks.compare(earlier, later)
    assert {change.change for change in changes.cracks} == {"unchanged"}
    assert "earlier photograph shows it" in on(changes, WIDENED).remarks[0]
    assert "later photograph shows it" in on(changes, FILLED).remarks[0]


@pytest.mark.parametrize("seed", range(5))
def test_another_view_and_other_light_grow_nothing(seed):
    how = np.random.default_rng(seed).uniform((0.7, 0, 0, -180), (1.25, 25, 360, 180))
    views = [visits()[0], photographed({"b.jpg": at(420, 340, *how)}, BEFORE, relit=1)]
    for order in (1, -1):
        counts = cracks.compare(*views[::order]).counts()
        assert counts["unchanged"] >= 3 and counts["unchanged"] + counts["not seen"] == sum(
            counts.values()
        )


def test_a_place_that_was_hidden_is_not_seen_rather_than_new():
    hidden = bare().copy()
    hidden[360:460, 170:440] = bare(5)[:100, :270]
    changes = cracks.compare(photographed(FIRST, BEFORE, wall=hidden), visits()[1])
    assert on(changes, FRESH).change == "not seen"


def test_the_edge_of_a_hole_that_was_dark_is_not_new():
    hole = bare().copy()
    for x, y in FRESH.astype(int):
        hole[y - 4 : y + 24, x] = bare()[y - 4 : y + 24, x] // 4
    changes = cracks.compare(photographed(FIRST, BEFORE, wall=hole), visits()[1])
    assert on(changes, FRESH).change != "new"


def test_another_wall_has_no_partner_and_no_change():
    changes = cracks.compare(photographed(FIRST, [(FILLED, 6)], wall=bare(5)), visits()[1])
    assert {change.change for change in changes.cracks} == {"not seen"}
    assert changes.unpaired() == (["old.jpg"], ["new.jpg"])


def test_growth_within_the_error_is_not_claimed_but_is_mentioned():
    long = course((100, 320), (700, 320))
    views = (photographed(FIRST, [(part, 3)]) for part in (long[:-52], long))
    (change,) = cracks.compare(*views).cracks
    assert change.change == "unchanged" and "short part was not there" in change.remarks[0]


def test_the_user_pairs_two_photographs_or_keeps_them_apart():
    earlier, later = photographed(FIRST, [(SAME, 3), (FILLED, 6)], wall=bare(5)), visits()[1]
    spots = np.array([(250, 170), (600, 450)])
    points = np.hstack([in_view(c, spots) for c in (*FIRST.values(), *SECOND.values())]).tolist()
    tie = {"first": earlier.assessed[0].hash, "second": later.assessed[0].hash, "points": points}
    assert cracks.compare(earlier, later, [{**tie, "points": []}]).overlaps == []
    (overlap,) = cracks.compare(earlier, later, [tie]).overlaps
    assert overlap.by_hand
    there = overlap.across(in_view(SECOND["new.jpg"], spots))
    assert np.allclose(there, in_view(FIRST["old.jpg"], spots), atol=3)


def test_the_user_corrects_a_match():
    changes = cracks.compare(*visits())

    def match(now, then):
        later, earlier = changes.later.assessed[0], changes.earlier.assessed[0]
        then = then is not None and spot_of(earlier, on(changes, then).earlier.graded)
        return {"later": spot_of(later, on(changes, now).later.graded), "earlier": then or None}

    corrected = cracks.compare(*visits(), matches=[match(FRESH, FILLED)])
    fresh = on(corrected, FRESH)
    assert (fresh.change, fresh.later.graded.number, len(corrected.cracks)) == ("wider", 1, 5)
    assert fresh.wider.millimetres.value == fresh.later.graded.width - fresh.earlier.graded.width
    unmatched = cracks.compare(*visits(), matches=[match(SAME, None)])
    assert [c.remarks for c in unmatched.cracks if c.change == "new"].count(
        ["marked as new by the user"]
    ) == 1


def test_the_command_and_its_files(tmp_path, capsys):
    for name, survey in zip(("earlier", "later"), visits(), strict=True):
        cracks.save_survey(survey, tmp_path / name / "survey.json")
    assert run("compare", tmp_path / "earlier", tmp_path / "later", "-o", tmp_path / "earlier") == 1
    for _ in range(2):
        assert run("compare", tmp_path / "earlier", tmp_path / "later", "-o", tmp_path / "out") == 0
    assert "1 wider, 1 new, 1 longer, 1 not found, 1 not seen" in capsys.readouterr().out
    wider, new, longer, gone, *_ = rows(tmp_path / "out" / "changes.csv")
    assert float(wider["wider_by_low_mm"]) > 0 and float(longer["longer_by_low_mm"]) > 0
    assert (new["image"], new["crack"], new["earlier_crack"]) == ("new.jpg", "6", "")
    assert (gone["image"], gone["crack"], gone["listed_in"]) == ("old.jpg", "1", "earlier")
    assert {row["crack"] for row in rows(tmp_path / "out" / "cracks.csv")} == set("2346")
    page = Page(tmp_path / "out" / "changes.html")
    assert len(page.links) == 9 and all(link.startswith("data:image") for link in page.links)
