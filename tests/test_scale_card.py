"""Scales that need no typing: the card, four corners and a GeoTIFF's pixel size."""

import io
import math
import re
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks.scenes import Camera, card_scene, developed, scale_errors, survey_of, with_card
from orangecontrib import cracks
from orangecontrib.cracks.imaging.card_finding import cards_in
from orangecontrib.cracks.imaging.geotiff import geotiff_scale
from orangecontrib.cracks.imaging.reading import decode, read_image
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.mapping import scale_found
from orangecontrib.cracks.survey.scales import UNSCALED
from orangecontrib.cracks.synthetic.strokes import shade, stroke

from .support import DATA, needs_data, planted, run, sound, two_cracks
from .surveys import line, photo_with

GROUND = sound(3, 1400)[:1000]


def test_the_card_s_files_have_their_true_sizes(tmp_path):
    assert run("card", "-o", tmp_path / "a.png") == run("card", "-o", tmp_path / "a.PDF") == 0
    picture = Image.open(tmp_path / "a.png")
    size = 25.4 / picture.info["dpi"][0]
    assert np.multiply(picture.size, size) == pytest.approx((150, 90))
    (card,) = cards_in(np.pad(read_image(tmp_path / "a.png"), ((99, 99), (99, 99), (0, 0)), "edge"))
    assert scale_found(card.scale, (2000, 3200)).mm_per_pixel == pytest.approx(size, rel=1e-3)
    ink = (1 - np.asarray(picture.convert("L"))[round(46 / size)] / 255) * size
    widths = ink[round(25 / size) : round(125 / size)].reshape(10, -1).sum(1)
    assert widths == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3], abs=0.005)
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "a.PDF").read_bytes())
    assert [float(side) * 25.4 / 72 for side in box.groups()] == pytest.approx([210, 279])
    assert run("card", "-o", tmp_path / "a.jpg") == 1 and not (tmp_path / "a.jpg").exists()


@pytest.mark.parametrize("seed", range(6))
def test_a_flat_card_gives_the_scale_all_over_a_slanted_picture(seed):
    random = np.random.default_rng(seed)
    content, camera = card_scene(GROUND, random, (0.2, 0.35))
    errors, allowed = scale_errors(decode(content), camera, random)
    assert np.quantile(errors, 0.9) < 0.03 and (errors < allowed).all()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"shares": (0.09, 0.13)}, "too small"),
        ({"most_sag": 12}, "bent"),
        ({"most_hidden": 0.8}, "partly hidden"),
    ],
)
def test_a_poor_card_gives_a_right_scale_or_says_why_not(fault, reason):
    refusals = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        content, camera = card_scene(GROUND, random, **{"shares": (0.2, 0.3), **fault})
        if found := scale_errors(pixels := decode(content), camera, random):
            assert np.median(found[0]) < 0.02 and (found[0] < found[1]).all()
        else:
            refusals += [card.scale.source for card in cards_in(pixels)]
    assert any(reason in refusal for refusal in refusals)


def test_two_cards_are_two_and_a_mirrored_one_is_none():
    camera, random = Camera(GROUND.shape[:2], (0, 0), 0.4, 15), np.random.default_rng(0)
    view = with_card(with_card(GROUND, camera, np.array([-120, -60])), camera, np.array([99, 70]))
    found = cards_in(pixels := decode(developed(view, random)))
    assert [card.scale.source for card in found] == ["the scale card"] * 2
    assert cards_in(np.ascontiguousarray(pixels[:, ::-1])) == []


@needs_data
def test_no_card_is_seen_in_bricks_graffiti_or_gauges():
    paths = sorted((DATA / "training" / "no-cracks").rglob("*.jpg"))[::4]
    paths += (DATA / "checking" / "bridges" / "images").glob("*6[2-6]?.*")
    assert len(paths) > 50 and not [path for path in paths if cards_in(read_image(path))]


def test_from_a_slanted_photograph_to_millimetres(tmp_path):
    along = np.arange(600) / 2
    path = np.column_stack(
        [300 + along * 2.5, 330 + 14 * np.sin(along / 9) + 5 * np.sin(along / 2.9)]
    )
    length = 0.3 * np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    wall = shade(GROUND, -0.8 * stroke(GROUND.shape[:2], path, np.full(len(path), 5.0)))
    camera, random = Camera((760, 1100), (210, 150), 0.3, 28, 70, 5, 0.01), np.random.default_rng(0)
    files = {
        name: developed(with_card(camera.sees(ground, 0.3), camera, np.array([210, 190])), random)
        for name, ground in (("a.jpg", wall), ("b.jpg", GROUND))
    }
    survey = survey_of(tmp_path / "in", files)
    cracks.export(survey, tmp_path / "out")
    photo, bare = cracks.open_survey(tmp_path / "out").assessed.values()
    (crack,) = photo.lines
    assert crack.length == pytest.approx(length, rel=0.03)
    square_on = {"a.jpg": developed(wall[100:600], random)}
    (usual,) = survey_of(tmp_path / "typed", square_on, mm_per_pixel=0.3).assessed[0].lines
    assert crack.surface.mean_width == pytest.approx(usual.surface.mean_width, rel=0.1)
    assert crack.low < 1.5 < crack.high
    assert not bare.lines and not bare.findings.flagged
    assert not cracks.detect(tmp_path / "in")["b.jpg"].cracked
    typed = cracks.inspect(tmp_path / "in", mm_per_pixel=0.5).assessed[0]
    assert (typed.scale.mm_per_pixel, photo.scale.source) == (0.5, "the scale card")
    assert replace(photo, review=edits.scaling(photo, UNSCALED)).scale is None


def test_a_crack_beside_the_card_is_found(tmp_path):
    camera = Camera((700, 1000), (0, 0), 0.4)
    view = with_card(planted(GROUND[:700, :1000], 500, 200, 0, 330, 3), camera, np.zeros(2))
    survey = survey_of(tmp_path / "in", {"a.jpg": developed(view, np.random.default_rng(0))})
    (crack,) = survey.assessed[0].cracks
    assert np.ptp(crack.crack.points[:, 0]) == pytest.approx(330, abs=15)


def test_a_width_s_range_grows_with_its_distance_from_the_rectangle():
    scale = cracks.rectangle_scale([(0, 0), (200, 0), (200, 100), (0, 100)], 20, 10)
    photo = photo_with([line((50, 20), (150, 80)), line((750, 500), (850, 560))])
    photo = replace(photo, review=edits.scaling(photo, scale))
    near, far = sorted(photo.cracks, key=lambda g: g.high)
    assert near.widest_point[0] < 200 and near.width == pytest.approx(far.width)
    assert far.low < near.low < 0.25 < 0.35 < near.high < 0.9 * far.high


def geotiff(keys, size=(0.0004, 0.0004), north=0, pixels=GROUND[:64, :64], turn=None):
    directory = [
        1,
        1,
        0,
        len(keys),
        *(n for key, value in keys.items() for n in (key, 0, 1, value)),
    ]
    tags = [(33550, "d", 3, (*size, 0)), (33922, "d", 6, (0, 0, 0, 5e5, north, 0))]
    if turn is not None:
        cos, sin = size[0] * math.cos(turn), size[0] * math.sin(turn)
        tags = [(34264, "d", 16, (cos, sin, 0, 5e5, sin, -cos, 0, north, *[0] * 7, 1))]
    stream = io.BytesIO()
    tifffile.imwrite(stream, pixels, extratags=[*tags, (34735, "H", len(directory), directory)])
    return stream.getvalue()


UTM = {1024: 1, 3072: 32633}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (geotiff(UTM), 0.4),
        (geotiff(UTM, turn=0.5), 0.4),
        (geotiff({1024: 1, 3072: 27700, 3076: 9001}), 0.4),
        (geotiff({1024: 1, 3072: 2263, 3076: 9003}), 0.12192),
        (geotiff({1024: 1, 3072: 3857}, north=8_399_738), 0.2),  # at 60° north
        (geotiff({1024: 2, 2048: 4326}), "in degrees"),
        (geotiff({1024: 1, 3072: 2263}), "not stated"),
        (geotiff(UTM, (0, 0)), "damaged"),
        (geotiff(UTM, (math.nan, 1)), "damaged"),
    ],
    ids=range(9),
)
def test_a_geotiff_s_pixel_size(content, expected):
    scale = scale_found(geotiff_scale(content), (64, 64))
    if isinstance(expected, str):
        assert expected in scale
    else:
        assert scale.is_uniform and scale.mm_per_pixel == pytest.approx(expected, rel=1e-4)


def test_a_geotiff_with_oblong_pixels_is_measured_in_millimetres(tmp_path):
    files = {"a.tif": geotiff(UTM, (0.0002, 0.0004), pixels=two_cracks())}
    files["b.tif"] = geotiff({1024: 2, 2048: 4326}, pixels=GROUND[:300, :300])
    photo, other = survey_of(tmp_path / "in", files).assessed.values()
    upright = photo.cracks[0]
    assert upright.width == pytest.approx(upright.crack.max_width * 0.2, rel=0.15)
    assert upright.length == pytest.approx(upright.crack.length * 0.4, rel=0.1)
    assert other.scale is None and "in degrees" in other.remark
