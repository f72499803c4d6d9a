"""Joining photographs: where they go, which stay apart, and each crack once."""

import functools
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.scenes import Camera
from orangecontrib import cracks
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.imaging.homographies import frame_of, projected
from orangecontrib.cracks.stitching import joining
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.hiding import Shortest
from orangecontrib.cracks.survey.inspection import inspect, photographs_in
from orangecontrib.cracks.survey.scales import ScaleInput
from orangecontrib.cracks.survey.survey_file import read_survey

from .support import DATA, Page, needs_data, rows, run
from .surveys import edited
from .walls import at, bare, course, in_view, length_of, photographed

LONG, SHORT = course((120, 300), (1380, 380)), course((560, 420), (600, 540))
ROW = {
    "c.jpg": at(1130, 350, 1.05, 10, 90, 4),
    "a.jpg": at(370),
    "b.jpg": at(750, 360, 0.95, 12, 20, -3),
}


@functools.cache
def row():
    return photographed(ROW, [(LONG, 3), (SHORT, 5)], scales=["a.jpg"])


def sizes(survey):
    return sorted((graded.length, graded.width) for _, _, graded in survey.cracks())


def test_each_crack_is_one_row_and_one_scale_serves_all():
    assert len(list(row().cracks())) == 5
    joined = cracks.mosaic(row())
    assert np.allclose(sizes(joined), [(length_of(SHORT), 5), (length_of(LONG), 3)], rtol=0.06)
    assert sizes(joined)[1][0] == pytest.approx(length_of(LONG), rel=0.02)
    far, own, near = (photo.scale for photo in joined.assessed.values())
    assert own.source == "ruler" and "from a.jpg" in far.source and 0 < near.error < far.error
    for name, photo in zip(ROW, joined.assessed.values(), strict=True):
        ends = frame_of(photo.findings.shape)[::2]
        true, ours = (
            np.linalg.norm(np.diff(f(ends), axis=0))
            for f in (ROW[name].on_wall, photo.scale.to_surface)
        )
        assert abs(ours / true - 1) < min(0.03, photo.scale.error + 1e-6)
    assert sizes(cracks.mosaic(joined)) == sizes(joined)


def test_a_changed_scale_is_lent_anew_and_a_borrowed_one_keeps_the_review():
    joined = cracks.mosaic(edited(row(), 2, edits.marking, True))
    assert joined.assessed[2].status == "reviewed"
    doubled = edited(joined, 1, edits.scaling, ScaleInput("mm_per_pixel", 2, "typed"))
    assert np.allclose(sizes(doubled), 2 * np.array(sizes(joined)))


def test_the_width_is_the_close_view_s_and_a_gauge_s_goes_before_it():
    cameras = {"far.jpg": at(600, 400, 1.2), "near.jpg": at(580, 470, 0.5)}
    survey = photographed(cameras, [(SHORT, 5)], {"far.jpg": [(SHORT, 7)]})
    ((index, _, whole),) = cracks.mosaic(survey).cracks()
    assert (index, whole.width, whole.others) == (1, pytest.approx(5), "far.jpg #1")
    (far,) = survey.assessed[0].cracks
    gauged = edited(survey, 0, edits.gauging, far.crack, 6.0)
    ((index, _, whole),) = cracks.mosaic(gauged).cracks()
    assert (index, whole.width, whole.reviewed) == (0, 6, True)
    assert whole.length == pytest.approx(length_of(SHORT), rel=0.03)


def test_of_views_that_are_alike_the_widest_holds_and_no_crack_is_lost():
    beside = SHORT + np.array([40, 0])
    listed = {"a.jpg": [(SHORT, 4)], "b.jpg": [(SHORT, 5), (beside, 2)]}
    survey = photographed({"a.jpg": at(500), "b.jpg": at(700, 350, 1.1)}, [(SHORT, 5)], listed)
    assert sorted(g.width for _, _, g in cracks.mosaic(survey).cracks()) == pytest.approx([2, 5])


def short_one(survey, index):
    return min(survey.assessed[index].cracks, key=lambda graded: graded.crack.length)


def test_a_rejection_carries_over_unless_the_other_view_was_accepted():
    rejected = edited(row(), 1, edits.rejecting, [short_one(row(), 1).crack])
    joined = cracks.mosaic(rejected)
    assert len(sizes(joined)) == len(joined.assessed[2].cracks) == 1
    assert sizes(joined)[0][0] == pytest.approx(length_of(LONG), rel=0.02)
    assert cracks.mosaic(joined).reviews == joined.reviews
    assert len(sizes(cracks.mosaic(edited(rejected, 2, edits.marking, True)))) == 2


def formwork(ground):
    ground = ground.copy()
    for x in range(100, 1500, 250):
        cv2.line(ground, (x, 0), (x, 700), (60, 60, 60), 4)
        for y in range(60, 700, 110):
            cv2.circle(ground, (x + 60, y), 8 + y // 60, (40, 40, 40), -1)
            cv2.putText(ground, f"{y}K", (x + 100, y), 0, 1, (70, 70, 70), 2)
    return ground


def test_repeating_formwork_joins_only_where_the_grain_is_the_same():
    cameras = {"a.jpg": at(400), "b.jpg": at(780, 340), "other.jpg": at(420, 360)}
    walls = {"a.jpg": formwork(bare()), "b.jpg": formwork(bare()), "other.jpg": formwork(bare(5))}
    joined = cracks.mosaic(photographed(cameras, wall=walls))
    (mosaic,) = joined.mosaics
    corners = [projected(mosaic.placements[n], np.zeros((1, 2)))[0] for n in (0, 1)]
    assert corners[1] - corners[0] == pytest.approx((380, -10), abs=1)
    assert list(joined.apart) == [2] and "grain of the surface differs" in joined.apart[2]


def test_two_casts_of_one_mould_with_other_cracks_stay_apart():
    other = course((120, 450), (800, 520))
    survey = photographed(
        {"a.jpg": at(400), "b.jpg": at(420)}, (), {"a.jpg": [(LONG, 3)], "b.jpg": [(other, 3)]}
    )
    assert "their cracks differ" in cracks.mosaic(survey).apart[0]


def test_each_photograph_that_stays_apart_has_its_reason():
    steps = np.hstack(
        [np.roll(bare(), 25 * (x // 150 % 3), 0)[:, x : x + 150] for x in range(0, 1500, 150)]
    )
    cameras = {"a/1.jpg": at(330), "a/2.jpg": at(1150), "b/1.jpg": at(340), "c/1.jpg": at(700)}
    cameras |= {"c/2.jpg": at(710), "d/1.jpg": at(400), "d/2.jpg": at(410), "d/3.jpg": at(420)}
    walls = {"c/2.jpg": steps, "d/3.jpg": np.full_like(steps, 128)}
    survey = photographed(cameras, wall=walls)
    with open(survey.photographs[6].path, "wb") as file:
        file.write(b"spoilt")
    joined = cracks.mosaic(survey)
    expected = ["to overlap", "to overlap", "only photograph", "one flat", "one flat"]
    expected += ["to overlap", "not an image", "to overlap"]
    assert not joined.mosaics
    assert [
        w for w, why in zip(expected, joined.apart.values(), strict=True) if w in why
    ] == expected


def tie(survey, cameras, spots):
    first, second = (survey.assessed[n].hash for n in (0, 1))
    points = np.hstack([in_view(camera, np.reshape(spots, (-1, 2))) for camera in cameras.values()])
    return {"first": first, "second": second, "points": points.tolist()}


def test_the_user_places_a_photograph_or_keeps_it_apart(tmp_path):
    cameras = {"a.jpg": at(400), "b.jpg": at(750, 350, 1.1, 0, 0, 20)}
    survey = photographed(cameras, [(SHORT, 5)], wall={"b.jpg": bare(5)})  # since painted over
    assert len(sizes(cracks.mosaic(survey))) == 2
    joined = cracks.mosaic(survey, [tie(survey, cameras, [(560, 420), (600, 200)])])
    assert np.allclose(sizes(joined), [(length_of(SHORT), 5)], rtol=0.03)
    cracks.save_survey(joined, tmp_path / "survey.json")
    assert len(sizes(cracks.mosaic(cracks.open_survey(tmp_path)))) == 1
    apart = cracks.mosaic(joined, [tie(survey, cameras, [])])
    assert apart.apart[0] == "it was set apart from b.jpg" and len(sizes(apart)) == 2


def test_a_grid_in_any_order_is_laid_out_true():
    random = np.random.default_rng(0)
    places = random.permutation([(x, y) for x in range(200, 1350, 180) for y in (190, 340, 490)])
    cameras = {
        f"{n}.jpg": Camera((240, 320), place, 1, *random.uniform((0, 0, -8), (15, 360, 8)))
        for n, place in enumerate(places)
    }
    (mosaic,) = cracks.mosaic(photographed(cameras)).mosaics
    assert len(mosaic.placements) == 21
    centres = np.vstack(
        [projected(m, np.array([(159.5, 119.5)])) for m in mosaic.placements.values()]
    )
    ours, true = (np.linalg.norm(p[:, None] - p, axis=2) for p in (centres, places))
    assert np.abs(ours * true.sum() / ours.sum() - true).max() < 0.02 * true.max()


def test_too_many_photographs_are_refused_at_once():
    many = replace(row(), assessed=dict.fromkeys(range(2001), row().assessed[0]))
    with pytest.raises(CrackError, match="2,001 photographs"):
        cracks.mosaic(many)


def test_cancelling_stops_it():
    def cancel(step):
        if step.fraction > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        joining.mosaic(row(), progress=cancel)


def test_the_command_its_files_and_a_report_from_them(tmp_path):
    noted = edited(row(), 0, edits.noting, "<b>leaks", True, row().assessed[0].cracks[0])
    cracks.save_survey(noted, tmp_path / "in" / "survey.json")
    assert run("mosaic", tmp_path / "in", "-o", tmp_path / "in") == 1
    assert run("mosaic", tmp_path / "in", "-o", tmp_path / "out") == 0
    assert run("report", tmp_path / "out", "-o", tmp_path / "again") == 0
    for folder in (tmp_path / "out", tmp_path / "again"):
        short, long = sorted(rows(folder / "cracks.csv"), key=lambda r: float(r["length_mm"]))
        assert float(long["length_mm"]) == pytest.approx(length_of(LONG), rel=0.02)
        assert (long["note"], long["urgent"], short["urgent"]) == ("<b>leaks", "yes", "no")
        assert long["also_in"].count("#") == 2
        assert [r["mosaic"] for r in rows(folder / "mosaics.csv")] == ["mosaic 1"] * 3
        total = float(short["length_mm"]) + float(long["length_mm"])
        words = f"3 photographs, with 2 cracks of {round(total, -1):.0f} mm"
        assert words in Page(folder / "report.html").text
    assert "make them again" in cracks.merge(*[cracks.mosaic(row())] * 2).disagreements[0].text


def test_a_report_keeps_the_survey_s_hidden_length(tmp_path):
    hiding = row().graded_by(replace(row().criteria, shortest=Shortest(200, "mm")))
    hiding = edited(hiding, 1, edits.gauging, hiding.assessed[1].cracks[1].crack, 9)
    cracks.save_survey(hiding, tmp_path / "survey.json")
    assert run("report", tmp_path, "-o", tmp_path / "out") == 0
    assert len(rows(tmp_path / "out" / "cracks.csv")) == len(list(hiding.cracks())) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda mosaic: mosaic["placements"].pop("0"),
        lambda mosaic: mosaic["placements"].update({"0": [0] * 9}),
        lambda mosaic: mosaic["placements"].update({"0": [1, 0, 1e11, 0, 1, 0, 0, 0, 1]}),
        lambda mosaic: mosaic["overlaps"][0].update(first=7),
        lambda mosaic: mosaic["overlaps"][0].update(points=""),
        lambda mosaic: mosaic["overlaps"][0].update(points="/" * 128),
    ],
)
def test_a_damaged_mosaic_is_refused(tmp_path, damage):
    cracks.save_survey(cracks.mosaic(row()), path := tmp_path / "survey.json")
    damage((content := json.loads(path.read_text()))["mosaics"][0])
    path.write_text(json.dumps(content))
    with pytest.raises(CrackError, match="damaged"):
        read_survey(path)


@needs_data
def test_real_photographs_of_one_crack_on_different_days():
    folder = DATA / "checking" / "bridges" / "images"
    names = [next(folder.glob(f"*{number}.*")).name for number in (640, 646, 659)]
    survey = inspect(builtin_detector(), photographs_in(folder, names))
    joined = cracks.mosaic(survey)
    assert list(joined.apart) == [1]
    longest = max(joined.whole_cracks[joined.mosaics[0]], key=lambda row: row[1].length)[1]
    assert {seen.photo for seen in longest.sightings} == {0, 2}
    earlier, later = (replace(survey, assessed={n: survey.assessed[n]}) for n in (0, 2))
    assert cracks.compare(earlier, later).counts()["unchanged"] > 0
