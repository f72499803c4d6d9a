from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.reporting.report import write_page
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.assessment import Photograph
from orangecontrib.cracks.survey.inspection import inspect, reassessed
from orangecontrib.cracks.survey.review import Review
from orangecontrib.cracks.survey.scales import UNSCALED, ScaleInput
from orangecontrib.cracks.survey.standards import STANDARDS, TOO_THIN

from .support import Page, save, sound, two_cracks
from .surveys import after, joined, line, photo_with, row_of

HAIRLINE, WIDE = line((50, 100), (400, 100), width=1.5), line((400, 100), (800, 200), width=9)


@pytest.mark.parametrize(
    ("standard", "width", "unit", "title"),
    [
        ("aashto", 0.011, "in", "state 1: under 0.012 in"),
        ("aashto", 0.012, "in", "state 2: 0.012 to 0.05 in"),
        ("aashto", 0.05, "in", "state 2: 0.012 to 0.05 in"),
        ("aashto", 0.051, "in", "state 3: over 0.05 in"),
        ("aashto-prestressed", 0.004, "in", "state 2: 0.004 to 0.009 in"),
        ("aci-dry", 0.016, "in", "within 0.016 in"),
        ("aci-moist", 0.012, "in", "within 0.012 in"),
        ("aci-deicing", 0.007, "in", "within 0.007 in"),
        ("aci-seawater", 0.006, "in", "within 0.006 in"),
        ("aci-water", 0.004, "in", "within 0.004 in"),
        ("aci-water", 0.0041, "in", "over 0.004 in"),
        ("en-1992", 0.3, "mm", "within 0.3 mm"),
        ("en-1992-prestressed", 0.25, "mm", "over 0.2 mm"),
        ("bre-251", 0.05, "mm", "category 0: within 0.1 mm"),
        ("bre-251", 7, "mm", "category 3: 5 to 15 mm"),
        ("bre-251", 30, "mm", "category 5: over 25 mm"),
    ],
)
def test_a_reading_falls_in_the_standard_s_band(standard, width, unit, title):
    millimetres = width * (25.4 if unit == "in" else 1)
    assert STANDARDS[standard].band(millimetres, millimetres, False, unit).title == title


@given(st.sampled_from(list(STANDARDS.values())), st.floats(0, 30), st.floats(0, 3), st.booleans())
def test_a_width_that_may_be_over_a_limit_is_never_within_it(standard, low, more, thin):
    band, bands = standard.band(low, low + more, thin, "mm"), standard.bands("mm")
    spans = any(low < limit - 1e-6 and low + more > limit + 1e-6 for limit in standard.limits)
    assert band not in bands or not spans
    assert band != bands[0] or low + more <= standard.limits[0] + 1e-6
    assert band.title != TOO_THIN or thin


class TestGauge:
    review = edits.gauging(photo_with([HAIRLINE]), HAIRLINE, 0.1)
    from_0_2 = replace(review, gauges=[review.gauges[0][:3]])

    @pytest.mark.parametrize("review", [review, from_0_2])
    def test_it_overrules_the_crack_that_it_was_read_on(self, review):
        (graded,) = photo_with([HAIRLINE], review, 0.5).cracks
        assert (graded.low, graded.width, graded.high) == (0.1, 0.1, 0.1)
        assert graded.band.title == "within 0.3 mm"

    @pytest.mark.parametrize("review", [review, from_0_2])
    def test_it_does_not_speak_for_a_wide_crack_joined_on(self, review):
        photo = photo_with([joined(HAIRLINE, WIDE)], review, 0.1)
        (graded,) = photo.cracks
        assert (graded.width, graded.band.title) == (pytest.approx(0.9), "over 0.3 mm")
        assert photo.width_text(graded, "mm") == "0.9 mm; in part 0.1 mm (gauge)"
        (unscaled,) = photo_with([joined(HAIRLINE, WIDE)], review).cracks
        assert (unscaled.width, unscaled.band.title) == (None, "may be over 0.3 mm")

    @pytest.mark.parametrize("review", [review, from_0_2])
    def test_it_stays_with_every_piece_of_its_crack(self, review):
        pieces = [line((50, 100), (200, 100), width=1.5), line((220, 100), (400, 100), width=2.2)]
        photo = photo_with(pieces, review, 0.5)
        assert [graded.width for graded in photo.cracks] == [0.1, 0.1]
        for edit in ((edits.rejecting, pieces[:1]), (edits.excluding, [0, 0, 210, 600])):
            assert [graded.width for graded in after(photo, *edit).cracks] == [0.1]
        again = after(photo, edits.gauging, pieces[0], 0.05)
        assert {g.crack: g.width for g in again.cracks} == {pieces[0]: 0.05, pieces[1]: 0.1}

    def test_nor_for_a_crack_close_beside(self):
        beside = line((50, 107), (400, 107), width=1.5)
        gauges = {g.crack: g.gauge for g in photo_with([beside, HAIRLINE], self.review).cracks}
        assert gauges == {beside: None, HAIRLINE: 0.1}

    @pytest.mark.parametrize(
        ("reading", "scale", "widths"),
        [(2.0, 0.1, (1.5, 2.0)), (0.1, 0.1, (9, 0.9)), (0.1, None, (9, None))],
    )
    def test_a_photograph_s_greatest_widths_are_of_one_crack(self, reading, scale, widths):
        apart = line((50, 300), (800, 300), width=9)
        photo = after(photo_with([HAIRLINE, apart], None, scale), edits.gauging, HAIRLINE, reading)
        row = row_of(photo)
        assert (row["max_width_px"], row["max_width_mm"]) == pytest.approx(widths)


def test_density_is_of_what_was_inspected():
    boxes = [[-50, 300, 600, 700], [300, 300, 900, 600]]  # they overlap, and overhang
    row = row_of(photo_with([HAIRLINE], Review(excluded=boxes), 1))
    assert row["density_m_per_m2"] == pytest.approx(0.35 / (0.9 * 0.3))


def test_density_leaves_out_a_no_data_border_once(tmp_path):
    pixels = np.pad(two_cracks(), ((0, 0), (0, 900), (0, 0)))
    first = inspect(builtin_detector(), [Photograph("a", str(save(tmp_path / "a.png", pixels)))])
    photo = first.assessed[0]
    assert photo.area == pytest.approx(600 * 900, rel=0.02)
    for left, area in ((450, 600 * 450), (0, 0)):
        reviews = {photo.hash: edits.excluding(photo, [left, 0, 1500, 600]).literal()}
        reviewed = reassessed(first, first.photographs, first.criteria, reviews).assessed[0]
        assert reviewed.area == pytest.approx(area, rel=0.03)
    assert reviewed.verdict == "cannot assess"


@pytest.mark.parametrize("cracks", [[], [HAIRLINE]])
def test_a_wholly_excluded_photograph_is_not_cleared(cracks):
    row = row_of(photo_with(cracks, Review(excluded=[[2, 1, 899, 598]], reviewed=True), 0.1))
    assert (row["verdict"], row["finding"]) == ("cannot assess", "all of it is excluded")
    assert row["cracks"] is row["max_width_mm"] is row["density_m_per_m2"] is None


def test_a_review_holds_at_its_own_scale():
    review = edits.marking(photo_with([WIDE]), True)
    assert row_of(photo_with([WIDE], review))["reviewed"] == "yes"
    rescaled = photo_with([WIDE], review, 0.2)
    assert (row_of(rescaled)["reviewed"], rescaled.cracks[0].status) == ("no", "scale changed")
    assert "the scale has changed since the review, when it was none" in rescaled.remark
    assert after(rescaled, edits.marking, True).status == "reviewed"
    opted_out = after(rescaled, edits.scaling, UNSCALED)
    assert (opted_out.scale, opted_out.status) == (None, "reviewed")


def test_a_crack_found_after_the_review_takes_its_tick_away():
    photo = photo_with([WIDE], edits.marking(photo_with([]), True))
    assert (photo.status, row_of(photo)["reviewed"]) == ("new cracks", "no")
    assert after(photo, edits.marking, True).status == "reviewed"


def test_the_summary_keeps_reviewed_photographs_apart(tmp_path):
    images = {"a": two_cracks(), "b": two_cracks()[::-1], "c": two_cracks()[:, ::-1], "d": sound(3)}
    scale = ScaleInput("mm_per_pixel", 0.1, "ruler")
    photographs = [
        Photograph(name, str(save(tmp_path / f"{name}.png", pixels)), "pier", scale)
        for name, pixels in images.items()
    ]
    first = inspect(builtin_detector(), photographs)
    reviews = {p.hash: edits.marking(p, True).literal() for p in list(first.assessed.values())[:2]}
    photographs[1] = replace(photographs[1], scale=replace(scale, value=0.2))
    inspection = reassessed(first, photographs, first.criteria, reviews)
    write_page(inspection, tmp_path / "a.html")
    text = Page(tmp_path / "a.html").text
    assert "3 photographs not reviewed" in text
    assert "ReviewedNot reviewed" in text and "over 0.3 mm12" in text
    assert "no crack found01" in text and "checked" not in text
    assert "over 0.3 mm (not reviewed)" in text
    assert "Finding 2: b" in text.partition("Findings whose scale has changed")[2]
    hidden = {first.assessed[3].hash: {"excluded": [[0, 0, 256, 256]], "note": "behind ivy"}}
    write_page(reassessed(first, photographs, first.criteria, hidden), tmp_path / "b")
    assert "all of it is excluded. behind ivy" in Page(tmp_path / "b").text
