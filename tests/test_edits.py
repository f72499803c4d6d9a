"""Edits to reviews, alone and in any order."""

from ast import literal_eval
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.assessment import Criteria, Photograph
from orangecontrib.cracks.survey.document import Survey
from orangecontrib.cracks.survey.editor import Editor
from orangecontrib.cracks.survey.inspection import inspect, reassessed
from orangecontrib.cracks.survey.review import Review

from .support import save, two_cracks
from .surveys import after, joined, line, photo_with

LONG, BESIDE = line((100, 100), (700, 100)), line((300, 108), (600, 108))
CROSSING = line((200, 30), (200, 300), width=8)
FRAGMENT, APART = line((300, 400), (360, 400)), line((750, 300), (850, 550), width=1.5)
FOUND = [LONG, BESIDE, CROSSING, FRAGMENT, APART]
OVER_FRAGMENT = [[50, 400], [650, 400]]


def lengths(photo):
    return sorted(graded.crack.length for graded in photo.cracks)


def tracing_apart(photo, clicks):
    """As up to version 0.6, whose traces stay apart from the pieces under them."""
    return replace(photo.review, traced=[*photo.review.traced, [clicks]])


def test_rejecting_a_fragment_leaves_the_trace_over_it():
    photo = after(photo_with([FRAGMENT]), tracing_apart, OVER_FRAGMENT)
    assert lengths(after(photo, edits.rejecting, [FRAGMENT])) == pytest.approx([600])
    (trace,) = (graded.crack for graded in photo.cracks if not graded.crack.is_found)
    assert lengths(after(photo, edits.rejecting, [trace])) == pytest.approx([60])


def test_rejecting_a_crack_takes_a_trace_that_lies_under_it():
    photo = after(photo_with([LONG]), edits.tracing, [[105, 101], [690, 99]])
    assert lengths(after(photo, edits.rejecting, [LONG])) == []


@pytest.mark.parametrize("left", [5, 9, 14, 30])
def test_a_sliver_beside_an_excluded_region_can_be_rejected(left):
    photo = after(photo_with([LONG]), edits.excluding, [100 + left, 0, 900, 600])
    (sliver,) = photo.cracks
    assert after(photo, edits.rejecting, [sliver.crack]).cracks == []


def test_rejecting_one_of_a_close_pair_leaves_the_other():
    photo = photo_with([LONG, BESIDE])
    assert lengths(after(photo, edits.rejecting, [LONG])) == pytest.approx([300])
    assert lengths(after(photo, edits.rejecting, [BESIDE])) == pytest.approx([600])


def test_rejecting_a_piece_of_a_confirmed_crack_leaves_the_rest_confirmed():
    review = edits.marking(photo_with([LONG]), True)
    pieces = [line((100, 100), (390, 100)), line((400, 100), (700, 100))]
    review = edits.rejecting(photo_with(pieces, review), pieces[:1])
    for found in (pieces, [LONG], []):
        (left,) = photo_with(found, review).cracks
        assert left.reviewed and left.crack.length == pytest.approx(300, abs=15)


def test_a_crack_rejected_while_only_the_review_kept_it_stays_out():
    photo = photo_with([], edits.marking(photo_with([LONG]), True))
    review = edits.rejecting(photo, [photo.cracks[0].crack])
    assert photo_with([], review).cracks == photo_with([LONG], review).cracks == []


def test_rejecting_a_trace_uncovers_no_confirmed_crack_under_it():
    photo = photo_with([], edits.marking(photo_with([LONG]), True))
    photo = after(photo, tracing_apart, [[100, 101], [500, 101]])
    (trace,) = (g.crack for g in photo.cracks if g.crack.length > 300)
    assert lengths(after(photo, edits.rejecting, [trace])) == pytest.approx([200], abs=12)


def test_a_confirmed_crack_outlives_being_joined_to_a_rejected_one():
    short = line((700, 120), (700, 160))
    photo = after(after(photo_with([LONG, short]), edits.rejecting, [LONG]), edits.marking, True)
    assert lengths(photo_with([joined(LONG, short)], photo.review)) == pytest.approx([40], abs=2)


def test_a_trace_that_snapped_far_from_its_clicks_can_be_rejected(tmp_path):
    photographs = [Photograph("a.png", str(save(tmp_path / "a.png", two_cracks())))]
    wide = inspect(builtin_detector(), photographs).assessed[0].cracks[0].crack
    editor = Editor({})
    editor.use(inspect(replace(builtin_detector(), threshold=500), photographs))
    clicks = (wide.points[[0, -1]] + (14, 0)).astype(int).tolist()
    editor.edit([0], lambda photo: edits.tracing(photo, clicks))
    editor.use(reassessed(editor.survey, photographs, Criteria(), editor.reviews))
    (traced,) = editor.photo(0).cracks
    editor.edit([0], lambda photo: edits.rejecting(photo, [traced.crack]))
    assert (editor.photo(0).cracks, editor.photo(0).review.content) == ([], Review())


def catch_up(editor, found):
    """What the background job does."""
    photo = photo_with(found, Review(**editor.reviews.get("a", {})), 0.1)
    editor.use(Survey((), Criteria(), [photo.photograph], {0: photo}))


def test_marking_does_not_confirm_what_was_just_rejected():
    editor = Editor({})
    catch_up(editor, [LONG, APART])
    editor.edit([0], lambda photo: edits.rejecting(photo, [LONG]))
    editor.edit([0], lambda photo: edits.marking(photo, True))
    catch_up(editor, [])
    assert lengths(editor.photo(0)) == pytest.approx([APART.length], abs=1)


def share_shown(crack, photo, reach=3):
    points = np.vstack([[[-99, -99]], *(graded.crack.points for graded in photo.cracks)])
    return (np.linalg.norm(crack.points[:, None] - points, axis=2).min(1) < reach).mean()


places = st.tuples(st.integers(0, 899), st.integers(0, 599)).map(list)
ACTIONS = st.one_of(
    st.tuples(st.just("reject"), st.integers(0, 9)),
    st.tuples(st.just("gauge"), st.integers(0, 9)),
    st.tuples(st.just("trace"), st.sampled_from([OVER_FRAGMENT, [[400, 200], [500, 560]]])),
    st.tuples(st.just("trace"), st.just([[100, 101], [420, 101]])),
    st.tuples(st.just("exclude"), st.builds(list.__add__, places, places)),
    st.tuples(st.just("mark"), st.booleans()),
    st.tuples(st.just("note"), st.text("ab ", max_size=3)),
    st.tuples(st.just("threshold"), st.lists(st.sampled_from(FOUND), unique=True)),
    st.tuples(st.sampled_from(["undo", "clear"]), st.none()),
)


@given(st.lists(st.tuples(ACTIONS, st.booleans()), min_size=6, max_size=25))
def test_any_sequence_of_edits(steps):
    editor, found, history = Editor({}), FOUND, []
    catch_up(editor, found)
    for (action, value), job_finishes in steps:
        before, held, copy = editor.photo(0), editor.reviews, deepcopy(editor.reviews)
        shown = [graded.crack for graded in before.cracks]
        chosen = shown[value % len(shown)] if action in ("reject", "gauge") and shown else None
        edit = {
            "reject": chosen and (edits.rejecting, [chosen]),
            "gauge": chosen and (edits.gauging, chosen, 0.45),
            "trace": (edits.tracing, value),
            "exclude": (edits.excluding, value),
            "mark": (edits.marking, value),
            "note": (edits.noting, value),
            "clear": (edits.clearing,),
        }.get(action)
        if edit and editor.edit([0], lambda photo, edit=edit: edit[0](photo, *edit[1:])):
            history.append(copy)
        if action == "undo" and history:
            editor.undo()
            assert editor.reviews == history.pop()
        found = value if action == "threshold" else found
        if job_finishes or action == "threshold":
            catch_up(editor, found)
        now = photo_with(found, editor.photo(0).review, 0.1)

        assert held == copy and literal_eval(repr(editor.reviews)) == editor.reviews
        assert editor.can_undo == bool(history)
        if action not in ("note", "undo", "clear"):
            assert now.review.note == before.review.note
        if action in ("reject", "gauge", "mark", "note", "trace"):
            assert all(share_shown(c, now, 9) > 0.7 for c in shown if c is not chosen)
        if action == "reject" and chosen:
            same_kind = [g for g in now.cracks if g.crack.is_found == chosen.is_found]
            if chosen.is_found or len(now.drawn) < 2:
                assert share_shown(chosen, SimpleNamespace(cracks=same_kind), 1) < 0.2
        if action == "gauge" and chosen:
            assert any(g.width == 0.45 and share_shown(chosen, now) > 0.7 for g in now.cracks)
        if action == "mark" and value:
            assert now.status == "reviewed" and all(g.reviewed for g in now.cracks)
            blind = photo_with([], now.review)
            assert all(share_shown(c, blind, 9) > 0.7 for c in shown if c.length > 16)
    states = []
    while editor.can_undo:
        states.append(editor.reviews)
        editor.undo()
    assert editor.reviews == {}
    for state in reversed(states):
        editor.redo()
        assert editor.reviews == state
