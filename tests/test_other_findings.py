"""Regions, other defects, notes and hidden cracks, from the edit to the files that are written."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib import cracks
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.measuring.findings import runs_of
from orangecontrib.cracks.measuring.jobs import grey_of
from orangecontrib.cracks.measuring.spots import spot_on
from orangecontrib.cracks.reporting.masks import mask_of
from orangecontrib.cracks.survey import crack_edits, edits
from orangecontrib.cracks.survey.assessment import Criteria
from orangecontrib.cracks.survey.hiding import Shortest
from orangecontrib.cracks.survey.merging import merge
from orangecontrib.cracks.survey.polygons import box_corners, in_polygons, polygon_area
from orangecontrib.cracks.survey.taking_in import taking_in

from .support import Page, rows, save, scratch, sound, two_cracks
from .surveys import SHAPE, edited, findings_of, line, row_of, survey_of

LONG, SHORT = line((100, 100), (700, 100), width=4), line((100, 300), (160, 300), width=2)
TRIANGLE, SQUARE = [[0, 0], [600, 0], [0, 600]], box_corners((300, 350, 500, 550))
HOSTILE = "=<b>Nguyễn</b>\nsecond line"


def photo_after(found, *steps):
    survey = survey_of(a=found)
    for change, *values in steps:
        survey = edited(survey, 0, change, *values)
    return survey.assessed[0]


@pytest.mark.parametrize(
    ("change", "span", "share"),
    [(edits.keeping_polygon, (100, 500), 1 / 3), (edits.excluding_polygon, (500, 700), 2 / 3)],
)
def test_a_polygon_bounds_the_cracks_the_area_and_the_mask(change, span, share):
    mask = np.zeros(SHAPE, bool)
    mask[100, 100:700] = True
    photo = photo_after(findings_of([LONG], mask_runs=runs_of(mask)), (change, TRIANGLE))
    assert photo.cracks[0].crack.length == pytest.approx(span[1] - span[0], abs=5)
    assert photo.area == pytest.approx(share * 540_000, rel=0.005)
    assert np.flatnonzero(np.asarray(mask_of(photo))[100])[[0, -1]] == pytest.approx(span, abs=4)


def test_keeping_one_region_says_how_much_was_left_out():
    photo = photo_after([LONG], (edits.keeping_polygon, SQUARE))
    assert "outside the excluded regions (93 % of it)" in photo.remark
    assert photo_after([LONG], (edits.keeping_polygon, [[0, 0], [5, 5], [9, 9]])).cracks


@pytest.mark.parametrize(
    "step", [(edits.keeping_polygon, SQUARE), (edits.excluding_polygon, TRIANGLE)]
)
def test_a_region_yields_to_a_crack_that_the_other_reviewer_kept(step):
    ann, bo = (
        edited(survey_of(a=[LONG]), 0, *step),
        edited(survey_of(a=[LONG]), 0, edits.marking, True, by="Bo"),
    )
    for merged in (merge(ann, bo), merge(bo, ann)):
        assert merged.survey.assessed[0].cracks[0].crack.length == pytest.approx(600)
        assert merged.disagreements[0].text == "Bo kept crack 1, and Ann excluded it"


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100)), min_size=3, max_size=8))
def test_a_polygon_s_area_is_that_of_the_points_inside_it(corners):
    points = np.random.default_rng(0).random((20_000, 2)) * 100
    inside = in_polygons(points, [corners]).mean() * 10_000
    assert polygon_area(corners) == pytest.approx(inside, abs=120)


def test_bare_bars_are_a_finding():
    photo = photo_after([], (edits.outlining, SQUARE, " exposed  rebar "), (edits.marking, True))
    (bars,) = photo.other_defects
    assert (bars.number, bars.kind, bars.area) == (1, "exposed rebar", pytest.approx(40_000))
    assert (bars.area_text("mm"), bars.area_text("in")) == ("4 cm²", "0.62 in²")
    row = row_of(photo)
    assert (row["verdict"], row["other_defects"], row["cracks"]) == ("other defect", 1, 0)
    assert row_of(photo_after([]))["other_defects"] is None


def test_an_area_on_a_slanted_surface():
    corners = [[200, 100], [700, 130], [800, 500], [100, 450]]
    scale = cracks.rectangle_scale(corners, 300, 200)
    photo = photo_after([], (edits.scaling, scale), (edits.outlining, corners, "spall"))
    assert photo.other_defects[0].surface_area == pytest.approx(60_000)


def test_other_defects_share_the_cracks_numbers_and_keep_theirs():
    survey = survey_of(a=[LONG])
    for kind in ("spall", "corrosion"):
        survey = edited(survey, 0, edits.outlining, SQUARE, kind)
    survey = edited(survey, 0, edits.rejecting, survey.assessed[0].other_defects[:1])
    photo = edited(survey, 0, edits.outlining, TRIANGLE, "spall").assessed[0]
    assert [(d.number, d.kind) for d in photo.other_defects] == [(3, "corrosion"), (4, "spall")]
    assert (photo.verdict, photo.remark) == ("cracked", "1 crack; corrosion, spall")


def test_a_spall_that_both_reviewers_outlined_is_disputed():
    ann = edited(survey_of(a=[]), 0, edits.outlining, SQUARE, "spall")
    bo = edited(
        survey_of(a=[]), 0, edits.outlining, box_corners((305, 345, 510, 540)), "spall", by="Bo"
    )
    merged = merge(ann, bo)
    assert merged.survey.assessed[0].status == "disputed"
    assert merged.disagreements[-1].text == "Ann and Bo outlined the same spall, as defects 1 and 2"
    apart = edited(survey_of(a=[]), 0, edits.outlining, TRIANGLE, "spall", by="Bo")
    assert merge(ann, apart).survey.assessed[0].status != "disputed"


def noted(survey, place, text, urgent=None, by="Ann"):
    def change(photo):
        return edits.noting(photo, text, urgent, photo.defects[place])

    return edited(survey, 0, change, by=by)


def test_a_note_follows_its_crack():
    survey = noted(noted(survey_of(a=[LONG, SHORT]), 0, "wet"), 1, "dry", True)
    both = [graded.crack for graded in survey.assessed[0].cracks]
    joined = edited(survey, 0, crack_edits.joining, both).assessed[0]
    assert joined.said_of(joined.cracks[0]) == ("wet\ndry", True)
    assert not edited(survey, 0, edits.rejecting, both[1:]).assessed[0].is_urgent
    covered = edited(survey, 0, edits.excluding, [0, 200, 900, 600])
    assert covered.assessed[0].said_of(None) == ("dry", True)
    assert not edited(covered, 0, edits.noting, "dry", False).assessed[0].is_urgent


def test_merging_keeps_both_notes_and_any_urgent_mark():
    ann = edited(noted(survey_of(a=[LONG]), 0, "wet"), 0, edits.noting, "", True)
    photo = merge(noted(survey_of(a=[LONG]), 0, "rust", True, "Bo"), ann).survey.assessed[0]
    assert photo.said_of(photo.cracks[0]) == ("rust\nwet", True) and photo.review.urgent


@pytest.mark.parametrize("shortest", [Shortest(100, "px"), Shortest(10, "mm"), Shortest(0.4, "in")])
def test_short_cracks_are_hidden_with_their_total(shortest):
    found = findings_of([LONG, SHORT], [line((400, 400), (450, 400))])
    survey = survey_of(a=found).graded_by(Criteria(shortest=shortest))
    photo, row = survey.assessed[0], row_of(survey.assessed[0])
    assert photo.remark == (
        f"1 crack; hidden as shorter than {shortest}: "
        "1 crack (6 mm in all, the widest 0.2 mm) and 1 possible crack"
    )
    totals = [row[name] for name in ("total_length_mm", "hidden_cracks", "hidden_length_mm")]
    assert totals == pytest.approx([60, 1, 6])
    marked = edited(survey, 0, edits.marking, True)
    assert marked.assessed[0].status == "reviewed"
    assert marked.graded_by(Criteria()).assessed[0].status == "new cracks"  # nobody has seen it


def test_hiding_spares_the_worst_crack_and_a_noted_one():
    hiding, wide = Criteria(shortest=Shortest(1000, "px")), line((400, 400), (430, 400), width=9)
    survey = noted(survey_of(a=[LONG, SHORT, wide]), 2, "by the bearing").graded_by(hiding)
    assert [g.crack.length for g in survey.assessed[0].cracks] == pytest.approx([30, 60])
    doubtful = survey_of(a=findings_of([], [SHORT])).graded_by(hiding)
    assert doubtful.assessed[0].verdict == "possible crack"


def test_merging_hides_no_crack_that_one_survey_lists():
    listing = survey_of(a=[LONG, SHORT])
    hiding = listing.graded_by(Criteria(shortest=Shortest(100, "px")))
    assert len(merge(hiding, hiding).survey.assessed[0].cracks) == 1
    merged = merge(hiding, listing)
    assert len(merged.survey.assessed[0].cracks) == 2 and "hidden" in merged.disagreements[0].text


@pytest.fixture(scope="module")
def whole():
    """A survey of real files with each kind of edit."""
    root = scratch()
    for name, pixels in (("a", two_cracks()), ("b", sound(3, 600)), ("c", sound(4, 300))):
        save(root / "photos" / f"{name}.png", pixels)
    survey = cracks.inspect(root / "photos", mm_per_pixel=0.1)

    def widest(photo):
        crack = photo.cracks[0].crack
        spot = spot_on(grey_of(two_cracks()), crack, crack.points[60])
        return crack_edits.placing_widest(photo, crack, spot)

    for index, change, *values in (
        (0, lambda p: crack_edits.splitting(p, p.cracks[1].crack, p.cracks[1].crack.points[20])),
        (0, lambda p: crack_edits.shortening(p, p.cracks[0].crack, p.cracks[0].crack.points[10])),
        (0, widest),
        (0, edits.keeping_polygon, box_corners((10, 10, 890, 590))),
        (0, edits.excluding_polygon, [[400, 0], [500, 0], [450, 90]]),
        (0, lambda p: edits.noting(p, "leaks", False, p.cracks[0])),
        (1, edits.outlining, SQUARE, "@<i>own"),
        (1, lambda p: edits.noting(p, HOSTILE, True, p.other_defects[0])),
        (2, edits.noting, "hollow", True),
    ):
        survey = edited(survey, index, change, *values)
    return survey.graded_by(replace(survey.criteria, shortest=Shortest(15, "mm")))


def test_every_edit_is_saved_and_opened(whole, tmp_path):
    cracks.export(whole, first := tmp_path / "first")
    opened = cracks.open_survey(first)
    assert (opened.reviews, opened.criteria) == (whole.reviews, whole.criteria)
    assert taking_in(opened, {}, {})[0] == whole.reviews
    cracks.export(opened, again := tmp_path / "again")
    for name in (
        "survey.json",
        "report.html",
        "cracks.csv",
        "other_defects.csv",
        "masks/a.png.png",
    ):
        assert (first / name).read_bytes() == (again / name).read_bytes()
    text = (first / "survey.json").read_text("utf-8")
    (first / "survey.json").write_text(text.replace('"action":"cut"', '"action":"cat"'), "utf-8")
    with pytest.raises(CrackError, match="damaged"):
        cracks.open_survey(first)


def test_the_tables_and_the_report(whole, tmp_path):
    cracks.export(whole, tmp_path)
    listed = [(r["crack"], r["width_source"], r["note"]) for r in rows(tmp_path / "cracks.csv")]
    assert listed == [("1", "chosen point", "leaks"), ("2", "measured", "")]
    (other,) = rows(tmp_path / "other_defects.csv")
    assert (other["kind"], other["note"], other["urgent"]) == ("'@<i>own", f"'{HOSTILE}", "yes")
    assert float(other["area_mm2"]) == pytest.approx(400)
    assert [
        (r["verdict"], r["urgent"], r["hidden_cracks"]) for r in rows(tmp_path / "images.csv")
    ] == [
        ("cracked", "no", "1"),
        ("other defect", "yes", "0"),
        ("none found", "yes", "0"),
    ]
    page = Page(tmp_path / "report.html")
    summary, _, findings = page.text.partition("Automatic findings")
    assert HOSTILE in summary and HOSTILE in findings
    summary = " ".join(summary.split())
    assert (
        "1 with other defects but no crack" in summary and "2 photographs marked urgent" in summary
    )
    assert "shorter than 15 mm are hidden" in summary and "@<i>own1 4 cm²" in summary
    assert summary.index("Urgent. hollow") < summary.index("a.png, crack 1 leaks")
    assert sum(link.startswith("data:") for link in page.links) == 4  # one has a close-up
