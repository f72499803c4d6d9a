"""A defect keeps its number, and a review says who made it."""

from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.inspection import reassessed
from orangecontrib.cracks.survey.scales import ScaleInput

from .surveys import edited, exact_traces, findings_of, line, survey_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("exact_traces")
WIDE, MIDDLE, THIN, FAINT = (
    line((100, y), (800, y), width=width) for y, width in ((100, 9), (200, 5), (300, 3), (400, 7))
)


def start():
    return survey_of(a=findings_of([THIN, WIDE, MIDDLE], [FAINT]))


def numbers(survey):
    """By each line's y."""
    return {round(g.crack.centre[1]): g.number for g in survey.assessed[0].lines}


def crack(survey, number):
    return next(g.crack for g in survey.assessed[0].lines if g.number == number)


def detected_again(survey, *cracks):
    other = survey_of(a=list(cracks))
    return reassessed(other, other.photographs, other.criteria, survey.reviews)


def test_the_widest_is_first_and_possible_cracks_follow():
    assert numbers(start()) == {100: 1, 200: 2, 300: 3, 400: 4}


def test_a_dropped_trace_s_number_stays_taken_until_the_review_is_cleared():
    survey = edited(start(), 0, edits.tracing, [[100, 500], [800, 500]])
    survey = edited(survey, 0, edits.rejecting, [crack(survey, 5)])
    assert numbers(edited(survey, 0, edits.tracing, [[100, 30], [800, 30]]))[30] == 6
    assert edited(survey, 0, edits.clearing).reviews == {}


def test_a_rejected_number_is_not_given_again():
    survey = edited(start(), 0, edits.tracing, [[100, 500], [800, 500]])
    survey = edited(survey, 0, edits.rejecting, [crack(survey, 1)])
    survey = edited(survey, 0, edits.rejecting, [crack(survey, 5)])
    survey = edited(survey, 0, edits.tracing, [[100, 550], [800, 550]])
    assert numbers(survey) == {200: 2, 300: 3, 400: 4, 550: 6}


def test_another_detector_s_cracks_take_the_numbers_at_their_places():
    survey = edited(start(), 0, edits.marking, True)
    wider, new = line((100, 302), (800, 300), width=20), line((100, 500), (800, 500), width=30)
    # The first is no longer found, but was accepted.
    assert numbers(detected_again(survey, wider, new, MIDDLE)) == {100: 1, 200: 2, 301: 3, 500: 5}


def test_a_trace_keeps_its_number_once_the_detector_finds_it():
    survey = edited(start(), 0, edits.tracing, [[100, 500], [800, 500]])
    found = line((100, 502), (800, 502)), line((100, 560), (800, 560), width=30)
    assert numbers(detected_again(survey, *found))[502] == 5


def test_a_trace_beyond_a_crack_leaves_it_its_number():
    survey = edited(start(), 0, edits.tracing, [[100, 101], [890, 101], [890, 500]])
    survey = edited(survey, 0, edits.noting, "wet")
    assert crack(survey, 1).length == pytest.approx(1190, abs=10)
    assert sorted(numbers(survey).values()) == [1, 2, 3, 4]


STEPS = st.one_of(
    st.tuples(
        st.sampled_from([edits.rejecting, edits.accepting, edits.gauging]), st.integers(0, 9)
    ),
    st.tuples(
        st.just(edits.tracing), st.sampled_from([[[90, y], [700, y]] for y in (30, 500, 560)])
    ),
    st.tuples(st.just(edits.excluding), st.sampled_from([[0, 0, 650, 600], [0, 150, 900, 250]])),
    st.tuples(st.just(edits.scaling), st.just(ScaleInput("mm_per_pixel", 0.03, "typed"))),
    st.tuples(st.just(edits.marking), st.booleans()),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, max_size=8))
def test_no_edit_changes_a_number(steps):
    survey = start()
    ever = numbers(survey)
    for change, value in steps:
        lines, given_ = survey.assessed[0].lines, [value]
        if type(value) is int and not lines:
            continue
        if type(value) is int:
            chosen = lines[value % len(lines)].crack
            given_ = [chosen, 5.0] if change is edits.gauging else [[chosen]]
        survey = edited(survey, 0, change, *given_)
        for y, number in numbers(survey).items():
            assert ever.setdefault(y, number) == number
        assert len(set(ever.values())) == len(ever)
        reopened = reassessed(start(), survey.photographs, survey.criteria, survey.reviews)
        assert numbers(reopened) == numbers(survey)


def test_a_review_records_who_made_it_and_when():
    survey = edited(edited(start(), 0, edits.noting, "wet"), 0, edits.marking, True, by="Bo")
    reviewers = survey.assessed[0].review.reviewers
    assert list(reviewers) == ["Ann", "Bo"]
    assert abs(datetime.now(UTC) - datetime.fromisoformat(reviewers["Bo"])).total_seconds() < 600
    assert edited(survey, 0, edits.noting, "wet", by="Cy").reviews == survey.reviews
    assert edited(survey, 0, edits.clearing).reviews == {}
