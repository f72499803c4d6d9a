"""Two people's surveys of one job: nothing is overwritten, and disagreements are listed."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orangecontrib import cracks
from orangecontrib.cracks.imaging.reading import Skipped
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.assessment import Criteria
from orangecontrib.cracks.survey.merging import merge
from orangecontrib.cracks.survey.scales import UNSCALED, ScaleInput
from orangecontrib.cracks.survey.standards import STANDARDS
from orangecontrib.cracks.survey.taking_in import taking_in

from .support import Page, rows, run, save, sound, two_cracks
from .surveys import edited, exact_traces, findings_of, line, survey_of  # noqa: F401

ONE, TWO, FAINT = (line((100, y), (800, y), width=w) for y, w in ((100, 9), (200, 5), (400, 3)))
TRACE, OTHER_TRACE = [[100, 500], [800, 500]], [[100, 560], [800, 560]]
DONE = edits.marking, True


def by(name, *steps, survey=None):
    """A number in a step stands for that crack."""
    survey = survey or survey_of(a=findings_of([ONE, TWO], [FAINT]), b=[ONE])
    for change, *values in steps:
        if type(values[0]) is int:
            chosen = [g.crack for g in survey.assessed[0].lines if g.number == values[0]]
            if not chosen:
                continue
            values[0] = chosen[0] if change is edits.gauging else chosen
        survey = edited(survey, 0, change, *values, by=name)
    return survey


def places(survey):
    return {round(graded.crack.centre[1]) for graded in survey.assessed[0].cracks}


def texts(merged):
    return [text for _, text in merged.disagreements]


@pytest.mark.usefixtures("exact_traces")
class TestReviews:
    def test_work_on_different_photographs_is_joined(self):
        ann, bo = by("Ann", DONE), edited(by("Bo"), 1, *DONE, by="Bo")
        merged = merge(ann, bo)
        assert merged.survey.reviews == ann.reviews | bo.reviews and not merged.disagreements

    def test_edits_that_do_not_clash_are_joined(self):
        ann = by("Ann", (edits.rejecting, 1), (edits.noting, "wet"), (edits.tracing, TRACE))
        bo = by("Bo", (edits.gauging, 2, 0.7), (edits.noting, "rust"), (edits.tracing, OTHER_TRACE))
        merged = merge(ann, bo)
        photo = merged.survey.assessed[0]
        assert (photo.review.note, list(photo.review.reviewers)) == ("wet | rust", ["Ann", "Bo"])
        assert {round(g.crack.centre[1]): g.number for g in photo.cracks} == {
            200: 2,
            500: 4,
            560: 5,
        }
        assert photo.cracks[0].width == 0.7 and photo.status == "automatic"
        assert texts(merged) == ["crack 4, traced by Bo, is now crack 5"]

    def test_two_who_agree_are_both_named(self):
        photo = merge(by("Ann", DONE), by("Bo", DONE)).survey.assessed[0]
        assert (photo.status, list(photo.review.reviewers)) == ("reviewed", ["Ann", "Bo"])

    @pytest.mark.parametrize(
        ("anns", "bos", "text"),
        [
            ([], [(edits.rejecting, 2)], "Ann kept crack 2, and Bo rejected it"),
            ([(edits.accepting, 3)], [], "Ann kept crack 3, and Bo rejected it"),
            ([], [(edits.excluding, [0, 0, 900, 150])], "Ann kept crack 1, and Bo excluded it"),
            ([(edits.tracing, TRACE)], [], "Ann kept crack 4, and Bo did not mark it"),
        ],
    )
    def test_a_crack_that_one_of_them_keeps_stays(self, anns, bos, text):
        ann, bo = by("Ann", *anns, DONE), by("Bo", *bos, DONE)
        for merged in (merge(ann, bo), merge(bo, ann)):
            photo = merged.survey.assessed[0]
            assert (merged.disagreements, photo.status) == ([("a", text)], "disputed")
            assert places(merged.survey) == places(ann) and text in photo.remark
            assert all(one.reviews["a"] in photo.review.originals for one in (ann, bo))
            assert merge(merged.survey, bo).survey.reviews == merged.survey.reviews
            settled = edited(merged.survey, 0, *DONE).assessed[0]
            assert (settled.status, settled.review.originals) == ("reviewed", [])

    def test_of_two_readings_or_scales_the_greater_holds(self):
        ann, bo = (
            by(
                name,
                (edits.gauging, 1, mm),
                (edits.scaling, ScaleInput("mm_per_pixel", mm, "typed")),
            )
            for name, mm in (("Ann", 0.2), ("Bo", 0.4))
        )
        merged = merge(ann, bo)
        assert sorted(g.width for g in merged.survey.assessed[0].cracks) == [0.4, 2.0]
        assert texts(merged)[0] == "Ann read 0.2 mm on crack 1, and Bo 0.4 mm"
        assert "0.4 mm a pixel (typed), the other's 0.2" in texts(merged)[1]

    def test_what_differs_outside_the_reviews_is_listed(self):
        ann, bo = by("Ann"), by("Bo").graded_by(Criteria(STANDARDS["aci-water"]))
        coarser = replace(bo.photographs[0], scale=ScaleInput("mm_per_pixel", 0.3, "ruler"))
        bo = replace(bo, assessed={0: replace(bo.assessed[0], photograph=coarser)})
        merged = merge(ann, bo)
        assert "and not ACI 224R" in texts(merged)[0] and "0.3 mm a pixel" in texts(merged)[1]
        assert merged.survey.assessed[0].scale.mm_per_pixel == 0.3

    @pytest.mark.parametrize("own", [ScaleInput("mm_per_pixel", 0.03, "typed"), UNSCALED])
    def test_a_reviewer_s_scale_against_another_survey_s(self, own):
        bo = by("Bo", (edits.scaling, own))
        assert merge(by("Ann"), bo).disagreements == []  # a correction of the job's scale
        ann = by("Ann", DONE)
        coarser = replace(ann.photographs[0], scale=ScaleInput("mm_per_pixel", 0.3, "ruler"))
        ann = replace(ann, assessed={0: replace(ann.assessed[0], photograph=coarser)})
        for merged in (merge(ann, bo), merge(bo, ann)):
            photo = merged.survey.assessed[0]
            assert (photo.scale.mm_per_pixel, photo.status) == (0.3, "disputed")
            assert any(review.get("reviewed") for review in photo.review.originals)

    def test_a_note_inside_another_is_kept(self):
        ann, bo = (
            by("Ann", (edits.noting, "structural")),
            by("Bo", (edits.noting, "not structural")),
        )
        merged = merge(ann, bo, ann).survey
        assert merged.assessed[0].review.note == "structural | not structural"

    def test_no_row_is_dropped(self):
        ann, bo = survey_of(a=[ONE]), survey_of(a=[ONE], copy=findings_of([ONE]))
        other = replace(ann.photographs[0], path="elsewhere")
        cy = replace(
            ann, photographs=[other], assessed={}, skipped=[Skipped(0, "elsewhere", "cut")]
        )
        merged = merge(ann, bo, cy).survey
        assert [p.name for p in merged.photographs] == ["a", "copy", "a (2)"]
        assert len(merged.skipped) == 1

    def test_one_file_that_two_computers_decode_differently_is_one_photograph(self):
        ann, bo = by("Ann", DONE), by("Bo", (edits.noting, "wet"))
        photo = bo.assessed[0]
        photo = replace(photo, findings=replace(photo.findings, pixel_hash="other"))
        merged = merge(ann, replace(bo, assessed={0: photo})).survey
        assert (len(merged.photographs), merged.assessed[0].review.note) == (2, "wet")

    def test_a_detector_that_found_nothing_clears_nothing(self):
        assert places(merge(survey_of(a=[]), survey_of(a=[ONE])).survey) == {100}

    STEPS = st.lists(
        st.one_of(
            st.tuples(st.sampled_from([edits.rejecting, edits.accepting]), st.integers(1, 4)),
            st.tuples(st.just(edits.gauging), st.integers(1, 4), st.sampled_from([0.2, 0.5])),
            st.tuples(st.just(edits.tracing), st.sampled_from([TRACE, OTHER_TRACE])),
            st.tuples(
                st.just(edits.excluding), st.sampled_from([[0, 0, 400, 600], [0, 0, 900, 150]])
            ),
            st.just(DONE),
        ),
        max_size=5,
    )

    @settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
    @given(STEPS, STEPS)
    def test_no_merge_drops_or_narrows_a_crack_that_someone_accepted(self, anns, bos):
        ann, bo = by("Ann", *anns), by("Bo", *bos)
        merged = merge(ann, bo).survey
        after = {round(g.crack.centre[1]): g for g in merged.assessed[0].cracks}
        for graded in (g for one in (ann, bo) for g in one.assessed[0].cracks if g.reviewed):
            kept = after[round(graded.crack.centre[1])]
            assert kept.crack.length >= graded.crack.length - 5
            assert (kept.gauge or 0) >= (graded.gauge or 0)
        assert len({graded.number for graded in after.values()}) == len(after)
        assert places(merge(bo, ann).survey) == set(after)
        assert merge(ann, ann).survey.reviews == ann.reviews

    def test_a_workflow_takes_in_only_what_has_changed(self):
        first, second = by("Ann", (edits.noting, "wet")), by("Ann", (edits.noting, "dry"))
        own, taken = taking_in(first, {}, {})
        assert own == first.reviews
        assert taking_in(first, {}, taken)[0] == {}  # it was cleared in the workflow
        assert taking_in(second, own, taken)[0] == second.reviews
        both = taking_in(second, by("Bo", (edits.noting, "rust")).reviews, taken)[0]
        assert both["a"]["note"] == "rust | dry"

    def test_a_rejection_goes_with_the_survey_that_brought_it(self):
        bos = by("Bo", (edits.rejecting, 1))
        _, taken = taking_in(bos, {}, {})
        noted = by("Ann", (edits.noting, "wet"), survey=bos).reviews
        left = taking_in(by("Cy"), noted, taken)[0]["a"]
        assert left["note"] == "wet" and "rejected" not in left

    def test_a_workflow_s_own_review_outlasts_any_survey(self):
        own = by("Ann", (edits.tracing, TRACE))
        reviews, taken = taking_in(own, own.reviews, {})
        assert taking_in(by("Cy"), reviews, taken) == (own.reviews, {})


def test_the_command(tmp_path):
    for name, seed in (("ann", 1), ("bo", 2)):
        save(tmp_path / name / "photos" / f"{name}.png", two_cracks())
        save(tmp_path / name / "photos" / "z.png", sound(seed))  # one name for two pictures
        (tmp_path / name / "photos" / "zz.jpg").touch()
        survey = cracks.inspect(tmp_path / name / "photos", inspector=name, mm_per_pixel=0.1)
        steps = [(edits.rejecting, 2)] * (name == "bo")
        cracks.export(by(name, *steps, DONE, survey=survey), tmp_path / name / "out")
    out = tmp_path / "merged"
    assert run("merge", tmp_path / "ann" / "out", tmp_path / "bo" / "out", "-o", out) == 0
    assert [row["image"] for row in rows(out / "images.csv")] == ["ann.png", "z.png", "z (2).png"]
    text = "ann kept crack 2, and bo rejected it"
    assert rows(out / "disagreements.csv") == [{"image": "ann.png", "disagreement": text}]
    assert [row["reviewed"] for row in rows(out / "cracks.csv")] == ["no", "no"]
    page = Page(out / "report.html").text
    assert text in page.partition("Findings on which the reviewers disagree")[2]
    assert "ann | bo" in page and page.count("zz.jpg") == 1
    opened = cracks.open_survey(out)
    assert opened.missing == {} and len(opened.assessed[0].review.originals) == 2
