"""Joining, splitting and shortening cracks, and moving their widest points."""

from ast import literal_eval
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from orangecontrib.cracks.measuring.cracks import Crack
from orangecontrib.cracks.measuring.findings import runs_of
from orangecontrib.cracks.measuring.snapping import snapped
from orangecontrib.cracks.measuring.spots import spot_on
from orangecontrib.cracks.reporting.masks import mask_of
from orangecontrib.cracks.survey import crack_edits, edits
from orangecontrib.cracks.survey.inspection import reassessed
from orangecontrib.cracks.survey.merging import merge
from orangecontrib.cracks.survey.outlines import points_along
from orangecontrib.cracks.survey.polygons import box_corners

from .surveys import SHAPE, edited, exact_traces, findings_of, line, survey_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("exact_traces")
LEFT, RIGHT = line((100, 100), (400, 100), width=8), line((500, 100), (700, 100), width=5)
LOW, FAINT = line((100, 300), (700, 300), width=4), line((100, 500), (500, 500))
OVER_BOTH = [[150, 101], [650, 101]]


def start(*cracks, possible=(FAINT,)):
    """Left is 1, right is 2, low is 3 and faint is P4."""
    return survey_of(a=findings_of(list(cracks or (LEFT, RIGHT, LOW)), possible))


def crack(survey, number):
    return next(g.crack for g in survey.assessed[0].lines if g.number == number)


def lengths(survey, which="cracks"):
    return {g.number: g.crack.length for g in getattr(survey.assessed[0], which)}


def about(expected):
    return pytest.approx(expected, abs=7)


def do(survey, change, numbers, *given_, by="Ann"):
    chosen = (
        [crack(survey, n) for n in numbers] if type(numbers) is list else crack(survey, numbers)
    )
    return edited(survey, 0, change, chosen, *given_, by=by)


def found_as(survey, *cracks):
    other = survey_of(a=findings_of(list(cracks)))
    return reassessed(other, other.photographs, other.criteria, survey.reviews)


def test_joined_cracks_have_the_lower_number_the_greater_width_and_no_gap_in_their_length():
    survey = do(start(), crack_edits.joining, [2, 1])
    assert lengths(survey) == pytest.approx({1: 500, 3: 600})
    worst = survey.assessed[0].cracks[0]
    assert (worst.width, worst.status, worst.crack.branches) == (pytest.approx(0.8), "reviewed", 0)
    assert lengths(found_as(survey, LEFT, LOW)) == about({1: 500, 3: 600})
    assert lengths(do(survey, edits.rejecting, [1])) == pytest.approx({3: 600})


def test_joining_accepts_a_possible_crack():
    survey = do(start(), crack_edits.joining, [3, 4])
    assert lengths(survey)[3] == pytest.approx(1000) and not survey.assessed[0].possible


def test_a_reading_on_one_piece_does_not_narrow_the_piece_joined_to_it():
    survey = do(do(start(), edits.gauging, 2, 0.2), crack_edits.joining, [1, 2])
    assert survey.assessed[0].cracks[0].width == pytest.approx(0.8)


def test_a_trace_makes_one_crack_of_the_pieces_under_it():
    survey = edited(start(), 0, edits.tracing, OVER_BOTH)
    assert lengths(survey) == pytest.approx({1: 600, 3: 600}, abs=20)
    assert lengths(do(survey, edits.rejecting, [1])) == pytest.approx({3: 600})


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        ([[398, 100], [502, 100]], {1: 600, 3: 600}),  # from tip to tip
        ([[300, 30], [300, 400]], {1: 300, 2: 200, 3: 600, 5: 370}),  # across two
        ([[300, 300], [300, 420]], {1: 300, 2: 200, 3: 600, 5: 120}),  # from a crack's middle
        ([[100, 325], [700, 325]], {1: 300, 2: 200, 3: 600, 5: 600}),  # beside one
        ([[100, 300], [300, 300], [400, 325], [500, 300], [700, 300]], {1: 300, 2: 200, 3: 600}),
    ],
)
def test_which_cracks_a_trace_joins(clicks, expected):
    assert lengths(edited(start(), 0, edits.tracing, clicks)) == pytest.approx(expected, abs=28)


def test_the_longer_side_of_a_split_keeps_the_number():
    survey = do(start(), crack_edits.splitting, 3, (250, 305))
    assert lengths(survey) == about({1: 300, 2: 200, 3: 450, 5: 150})
    assert lengths(found_as(survey, line((60, 301), (760, 301)))) == about({3: 510, 5: 190})
    assert lengths(do(survey, edits.rejecting, [3])) == about({1: 300, 2: 200, 5: 150})
    assert lengths(do(survey, crack_edits.joining, [3, 5])) == about({1: 300, 2: 200, 3: 600})


def test_a_branch_comes_off_at_its_fork():
    forked = Crack.of_pieces([LOW, line((400, 304), (400, 450))])
    forked.stations["line"][len(LOW.stations) :] = 1
    survey = do(start(forked, possible=()), crack_edits.splitting, 1, (400, 306))
    assert lengths(survey) == about({1: 600, 2: 146})


@pytest.mark.parametrize("cut", [12, 40, 280])
def test_shortening_takes_just_what_was_asked(cut):
    mask = np.zeros(SHAPE, bool)
    mask[298:302, 100:700] = True
    survey = survey_of(a=findings_of([LOW], mask_runs=runs_of(mask)))
    survey = do(survey, crack_edits.shortening, 1, (700 - cut, 300))
    assert lengths(survey) == pytest.approx({1: 600 - cut}, abs=4)
    columns = np.flatnonzero(np.asarray(mask_of(survey.assessed[0])).any(0))
    assert columns[[0, -1]] == pytest.approx([100, 700 - cut], abs=4)
    marked = edited(survey, 0, edits.marking, True)
    assert lengths(found_as(marked)) == about({1: 600 - cut})


def test_another_detector_s_crack_is_not_cut_beyond_what_the_user_saw():
    survey = do(start(LOW, possible=()), crack_edits.shortening, 1, (600, 300))
    assert lengths(found_as(survey, line((100, 300), (880, 300)))) == pytest.approx(
        {1: 680}, abs=12
    )


def test_a_trace_can_be_shortened_and_a_cut_can_be_traced_again():
    survey = edited(start(LOW, possible=()), 0, edits.tracing, OVER_BOTH)
    survey = do(
        do(survey, crack_edits.shortening, 2, (250, 101)), crack_edits.shortening, 1, (500, 300)
    )
    assert lengths(survey) == about({1: 400, 2: 400})
    assert lengths(edited(survey, 0, edits.tracing, [[480, 300], [600, 300]])) == about(
        {1: 500, 2: 400}
    )


def test_a_loop_erases_cracks_and_possible_ones_inside_it():
    survey = edited(start(), 0, crack_edits.erasing, box_corners((450, 50, 800, 550)))
    assert lengths(survey) == about({1: 300, 3: 350})
    assert lengths(survey, "possible") == about({4: 350})
    assert lengths(do(survey, edits.accepting, [4])) == about({1: 300, 3: 350, 4: 350})


def test_no_speck_is_left_that_a_review_could_not_accept():
    assert not do(start(), crack_edits.splitting, 3, (100, 300)).reviews
    survey = edited(start(), 0, crack_edits.erasing, box_corners((102, 250, 800, 350)))
    assert lengths(survey) == about({1: 300, 2: 200})
    assert edited(survey, 0, edits.marking, True).assessed[0].status == "reviewed"


def test_a_cut_does_not_pass_to_a_neighbour():
    beside = line((100, 308), (700, 308), width=2)
    survey = do(start(LOW, beside, possible=()), crack_edits.shortening, 1, (500, 300))
    assert lengths(survey) == about({1: 400, 2: 600})
    survey = edited(survey, 0, edits.excluding, [0, 0, 900, 303])
    assert lengths(survey) == about({2: 600})


def test_a_cut_of_a_crack_that_the_other_reviewer_kept_is_disputed():
    ann = do(start(), crack_edits.shortening, 3, (500, 300))
    merged = merge(ann, edited(start(), 0, edits.marking, True, by="Bo"))
    assert [text for _, text in merged.disagreements] == ["Bo kept crack 3, and Ann cut it"]
    assert lengths(merged.survey)[3] == pytest.approx(600)


def test_two_reviewers_splits_get_numbers_of_their_own():
    ann = do(start(), crack_edits.splitting, 3, (250, 300))
    merged = merge(ann, do(start(), crack_edits.splitting, 1, (200, 100), by="Bo"))
    assert lengths(merged.survey) == about({1: 200, 2: 200, 3: 450, 5: 150, 6: 100})
    assert [text for _, text in merged.disagreements] == ["defect 5, added by Bo, is now defect 6"]


def drawn_with_a_hole():
    """A crack of 6 pixels along y = 299.5, with a hole of 24 at x = 400."""
    picture = Image.new("L", SHAPE[::-1], 160)
    ImageDraw.Draw(picture).rectangle((100, 297, 700, 302), 30)
    ImageDraw.Draw(picture).ellipse((388, 288, 411, 311), 30)
    return np.asarray(picture)


@pytest.mark.parametrize(("x", "width"), [(200, 6), (400, 24)])
def test_the_width_at_a_point(x, width):
    spot = spot_on(drawn_with_a_hole(), LOW, np.array([x, 310]))
    assert spot.is_seen and spot.widths[1] < width < spot.widths[2]
    assert np.sort(spot.edges[:, 1]) == pytest.approx([299.5 - width / 2, 299.5 + width / 2], abs=1)
    assert (spot.brightness.min(), spot.brightness.max()) == pytest.approx((30, 160), abs=2)


def test_the_share_of_a_crack_that_is_wider_than_a_point():
    spot = spot_on(drawn_with_a_hole(), LOW, np.array([200, 300]))
    widening = Crack.of_pieces([LOW, line((700, 300), (900, 300), width=9)])
    assert (spot.share_wider(LOW), spot.share_wider(widening)) == pytest.approx((0, 0.25))


def test_there_is_no_width_at_a_shadow_s_edge():
    grey = np.full(SHAPE, 160, np.uint8)
    grey[300:] = 40
    assert not spot_on(grey, LOW, np.array([200, 300])).is_seen


def test_the_widest_point_moves_off_a_hole_and_back():
    holed = replace(LOW, stations=LOW.stations.copy())
    holed.stations[["width", "low", "high"]] = 6, 5, 7
    holed.stations[["width", "low", "high"]][66] = 24, 20, 28
    spot = spot_on(drawn_with_a_hole(), holed, np.array([200, 300]))
    survey = do(start(holed, possible=()), crack_edits.placing_widest, 1, spot)
    photo = survey.assessed[0]
    assert photo.cracks[0].widest_point == pytest.approx((200, 300), abs=3)
    assert photo.width_text(photo.cracks[0], "mm") == "0.6 mm (chosen)"
    assert photo.cracks[0].high < 0.75
    longer = Crack.of_pieces([holed, line((704, 300), (880, 300), width=12)])
    assert found_as(survey, longer).assessed[0].cracks[0].width == pytest.approx(1.2)
    for undone in (
        do(survey, crack_edits.placing_widest, 1, None),
        do(survey, crack_edits.shortening, 1, (300, 300)),  # which takes the point away
    ):
        assert undone.assessed[0].cracks[0].width == pytest.approx(2.4)
    at_hole = spot_on(drawn_with_a_hole(), holed, np.array([400, 300]))
    bo = do(start(holed, possible=()), crack_edits.placing_widest, 1, at_hole, by="Bo")
    for merged in (merge(survey, bo), merge(bo, survey)):
        assert merged.survey.assessed[0].cracks[0].width == pytest.approx(2.4, abs=0.15)
        assert "chose a width" in merged.disagreements[0].text


def test_a_stroke_snaps_to_the_crack_beside_it_and_not_to_a_shadow():
    grey = drawn_with_a_hole().copy()
    grey[330:] = 20
    x = np.linspace(120, 360, 50)
    corners = snapped(grey, np.column_stack([x, 315 + 6 * np.sin(x / 30)]), 30)
    assert np.abs(points_along([corners])[:, 1] - 299.5).max() < 3


def test_a_stroke_stays_on_a_hairline_beside_a_blowhole():
    picture = Image.new("L", SHAPE[::-1], 160)
    ImageDraw.Draw(picture).line((100, 300, 700, 300), 125, 2)
    ImageDraw.Draw(picture).ellipse((370, 310, 430, 332), 30)
    corners = snapped(np.asarray(picture), np.array([(200.0, 312), (600, 312)]), 45)
    assert np.abs(points_along([corners])[:, 1] - 300.5).max() < 3


places = st.tuples(st.integers(0, 899), st.integers(0, 599))
STEPS = st.tuples(
    st.sampled_from(["join", "split", "split", "shorten", "erase", "reject", "trace", "mark"]),
    st.integers(0, 9),
    st.integers(0, 9),
    places,
    places,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_any_reshaping_changes_only_what_it_names(steps):
    survey = start(possible=())
    for action, first, second, point, corner in steps:
        if not (before := lengths(survey)):
            return
        one, other = (sorted(before)[n % len(before)] for n in (first, second))
        total, named = sum(before.values()), {one}
        if action == "join":
            survey, named = do(survey, crack_edits.joining, sorted({one, other})), {one, other}
        elif action in ("split", "shorten"):
            change = crack_edits.splitting if action == "split" else crack_edits.shortening
            survey = do(survey, change, one, point)
        elif action == "reject":
            survey, total = do(survey, edits.rejecting, [one]), total - before[one]
        elif action == "mark":
            survey, named = edited(survey, 0, edits.marking, True), set()
            assert survey.assessed[0].status == "reviewed"
        elif action == "erase":
            (left, right), (top, bottom) = map(sorted, zip(point, corner, strict=True))
            box = left - 0.3, top - 0.3, right + 0.3, bottom + 0.3
            stations = np.concatenate([crack(survey, n).stations for n in before])
            x, y = stations["x"], stations["y"]
            total -= stations["step"] @ ((x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3]))
            survey, named = edited(survey, 0, crack_edits.erasing, box_corners(box)), set(before)
        else:
            survey, named = edited(survey, 0, edits.tracing, OVER_BOTH), set(before)
        now = lengths(survey)
        assert len(now) == len(survey.assessed[0].cracks) and 0 not in now
        assert all(now.get(n) == pytest.approx(before[n]) for n in set(before) - named)
        if action == "shorten":
            assert before[one] / 2 - 1 <= now[one] <= before[one] + 1e-3
        elif action == "trace":
            assert max(now.values()) > 470
        else:  # erasing also takes any lone station that it would leave
            assert sum(now.values()) == pytest.approx(total, abs=10 if action == "erase" else 0.1)
        fresh, stored = start(possible=()), literal_eval(repr(survey.reviews))
        assert lengths(reassessed(fresh, fresh.photographs, fresh.criteria, stored)) == now
    for merged in (merge(survey, start(possible=())), merge(survey, survey)):
        assert lengths(merged.survey) == lengths(survey) and not merged.disagreements
