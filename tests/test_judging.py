"""Lines judged whole: what is a crack, what is in doubt, and what is one row."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.spatial import Voronoi

from benchmarks.datasets import other_cameras, outline_of
from benchmarks.line_f1 import line_counts, line_f1
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.mapping import Mapper
from orangecontrib.cracks.detection.model_file import from_bytes, to_bytes
from orangecontrib.cracks.detection.scoring import map_of
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.measuring.continuing import continuations
from orangecontrib.cracks.measuring.cracks import STATION, Crack, in_box
from orangecontrib.cracks.measuring.jobs import FindingsJob
from orangecontrib.cracks.measuring.linking import in_line
from orangecontrib.cracks.survey.inspection import Photograph, inspect
from orangecontrib.cracks.synthetic.strokes import blur, shade, stroke
from training.builtin import site_marks

from .support import DATA, cracked, needs_data, planted, save, scratch, sound, two_cracks
from .test_measuring import found_in


def wall(height, width):
    tile = np.pad(sound(6, 512), ((0, 512), (0, 512), (0, 0)), "symmetric")
    return np.tile(tile, (4, 4, 1))[:height, :width]


def with_line(image, x, y, width, gain=-0.7):
    cover = stroke(image.shape[:2], np.column_stack([x, y]), np.full(len(x), float(width)))
    return shade(image, gain * blur(cover, 0.6))


def length_of(x, y):
    return np.hypot(np.diff(x), np.diff(y)).sum()


def inspected(path, **options):
    return inspect(builtin_detector(), [Photograph("a", str(path))], **options).assessed[0]


@pytest.mark.parametrize("width", [90, 220, 380])
def test_a_gaping_crack_is_one_row_of_its_own_width(width):
    x = np.arange(-300, 2100.0)
    y = 700 + 110 * np.sin(x / 330) + 22 * np.sin(x / 95)
    cover = Image.new("L", (1800, 1400))
    for centre in zip(x[::5], y[::5], strict=True):
        ImageDraw.Draw(cover).circle(centre, width / 2, 255)
    (crack,) = found_in(shade(wall(1400, 1800), np.asarray(cover) * (-0.8 / 255)))[0].cracks
    assert crack.max_width == pytest.approx(width, rel=0.1)
    assert crack.length == pytest.approx(length_of(x[300:-300], y[300:-300]), rel=0.08)


@pytest.mark.parametrize("cell", [25, 60])
def test_crazing_is_measured(cell):
    net = Voronoi(np.random.default_rng(cell).uniform(-200, 700, ((900 // cell) ** 2, 2)))
    edges = net.vertices[[ends for ends in net.ridge_vertices if -1 not in ends]]
    edges = edges[((edges > 5) & (edges < 495)).all((1, 2))]
    fine = Image.new("L", (2000, 2000))
    for edge in edges:
        ImageDraw.Draw(fine).line((edge.ravel() * 4).tolist(), 255, 8)
    cracks = found_in(shade(wall(500, 500), np.asarray(fine.reduce(4)) * (-0.7 / 255)))[0].cracks
    true = np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1).sum()
    assert sum(crack.length for crack in cracks) == pytest.approx(true, rel=0.18)
    assert max(cracks, key=lambda crack: crack.length).mean_width == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("side", [400, 1500])
def test_a_nearly_straight_crack_is_not_cleared(side):
    x = np.arange(30, side - 30, 0.5)
    findings = found_in(with_line(wall(side, side), x, 200 + np.sin(x / 11) + np.sin(x / 29), 4))[0]
    (line,) = findings.cracks + findings.possible
    assert (line.length, line.max_width) == pytest.approx((side - 60, 4), rel=0.12)


def test_a_pale_crack_is_possible_and_has_its_width():
    x = np.arange(50, 450, 0.5)
    y = x + 9 * np.sin(x / 23) + 3 * np.sin(x / 7)
    findings, mask = found_in(
        with_line(shade(wall(500, 500), np.full((500, 500), -0.3)), x, y, 6, 0.7)
    )
    (line,) = findings.possible
    assert (line.length, line.max_width) == pytest.approx((length_of(x, y), 6), rel=0.15)
    assert not findings.cracks and not mask.any()


def test_a_short_crack_in_a_large_photograph_is_not_cleared():
    image = wall(3000, 4000).copy()
    image[1000:1256, 2000:2256] = planted(image[1000:1256, 2000:2256], 128, 128, 0.4, 100, 2)
    findings = found_in(image)[0]
    lines = findings.cracks + findings.possible
    assert [line.centre for line in lines] == [pytest.approx((2128, 1128), abs=15)]


def test_a_crack_behind_an_obstacle_is_one_row_without_the_hidden_length():
    image = planted(wall(900, 1400), 700, 450, 0, 1200, 4)
    (whole,) = found_in(image)[0].cracks
    image[300:600, 650:760] = 225
    (crack,) = found_in(image)[0].cracks
    hidden = whole.stations["step"][(whole.points[:, 0] > 650) & (whole.points[:, 0] < 760)].sum()
    assert crack.length == pytest.approx(whole.length - hidden, abs=20)
    assert (len(crack.lines), crack.branches) == (2, 0)


def test_a_faint_piece_does_not_hide_the_width_of_the_rest():
    plain, faint = np.zeros(30, STATION), np.zeros(10, STATION)
    plain["step"], plain["width"], plain["low"], plain["high"] = 4, 5, 4, 6
    faint["step"], faint["high"] = 4, np.inf
    crack = Crack.of_pieces([Crack(faint, 1), Crack(plain, 3)])
    assert (crack.length, crack.max_width, crack.width_range) == (160, 5, (4, 6))
    assert Crack.of_pieces([Crack(faint, 1), Crack(plain[:5], 3)]).width_range[1] == np.inf


def test_a_crack_goes_on_where_the_far_view_shows_it_and_nowhere_else():
    x = np.arange(100.0, 1900)
    wavy = np.column_stack([x, 300 + 25 * np.sin(x / 60), np.full(len(x), 3)])
    seam = np.column_stack([np.full(1100, wavy[200, 0]), wavy[200, 1] + np.arange(1100.0)])
    far = np.zeros((400, 500))
    for line in (wavy[:, :2], wavy[:, :2] + (0, 1200), seam):  # the second is apart
        far += stroke(far.shape, line / 4, np.full(len(line), 3.0))
    far = (np.minimum(far, 1) * 250).astype(np.uint8)
    found = [[[wavy[:500]]], [[wavy[1300:]]]]
    ((_, (added,)),) = continuations(found, far)
    assert np.allclose(sorted(added[[0, -1], 0]), (600, 1400), atol=15)
    assert np.abs(added[:, 1] - np.interp(added[:, 0], x, wavy[:, 1])).max() < 6
    assert not list(continuations(found, (far * 0.55).astype(np.uint8)))


@needs_data
def test_the_smooth_stretch_of_a_wide_crack_is_measured():
    path = DATA / "checking" / "bridges" / "images" / "image_0000422.jpg"
    findings, mask = found_in(path.read_bytes())
    stretch = np.s_[1670:1750, 3100:3500]
    assert line_f1([line_counts(mask[stretch], outline_of(path)[stretch])])[2] > 0.7
    box = (3100, 1670, 3500, 1750)  # the dark band is about 11 pixels wide there
    there = np.hstack([crack.stations[in_box(crack.points, box)] for crack in findings.cracks])
    assert there["step"].sum() > 350 and 8.5 < np.median(there["width"]) < 12.5


def test_in_a_tile_the_clearest_line_may_fall_short_of_the_threshold():
    image = cracked(1)
    detector = builtin_detector()
    score = detector.pooling(Mapper(detector)(image))

    def verdict(threshold, picture):
        path = save(scratch() / "a.png", picture)
        raised = replace(detector, threshold=threshold)
        return inspect(raised, [Photograph("a", str(path))]).assessed[0].verdict

    large = wall(3000, 3000)
    large[:256, :256] = image
    assert verdict(2 * score, image) == "cracked"
    assert "cracked" not in (verdict(5 * score, image), verdict(2 * score, large))


def test_a_seam_that_meets_a_crack_is_no_part_of_it():
    image, x = planted(wall(900, 1400), 400, 450, 1.5, 700, 4), np.arange(400, 1400, 0.5)
    (alone,) = found_in(image)[0].cracks
    (crack,) = found_in(with_line(image, x, 450 + 0 * x, 7, -0.5))[0].cracks
    assert crack.length == pytest.approx(alone.length, rel=0.06)
    assert crack.max_width == pytest.approx(alone.max_width, abs=0.5)


def test_writing_paint_and_tell_tales_are_seldom_cracks():
    rng = np.random.default_rng(77)
    pictures = [mark(sound(n, 448), rng)[0] for n in range(3) for mark in site_marks.MARKS]
    assert sum(bool(found_in(picture)[0].cracks) for picture in pictures) <= len(pictures) / 10


@given(st.floats(0, 360), st.floats(10, 140), st.booleans())
def test_pieces_link_only_if_they_point_at_each_other(angle, gap, ahead):
    along = np.arange(300.0)
    second = along + 300 + gap if ahead else along + 1j * gap
    turned = (points * np.exp(1j * np.radians(angle)) for points in (along, second))
    pieces = [[np.column_stack([z.real, z.imag, np.full(300, 2)])] for z in turned]
    assert in_line(pieces, 1000) == ([[0, 1]] if ahead else [[0], [1]])


def test_heat_and_mask_come_from_one_pass_and_a_kept_map_changes_nothing(tmp_path, monkeypatch):
    image = wall(1100, 1500).copy()
    image[:600, :900] = planted(image[:600, :900], 300, 300, 1.3, 480, 5)
    path, run, windows = save(tmp_path / "a.png", image), Mapper._run, []
    monkeypatch.setattr(Mapper, "_run", lambda *given: windows.append(1) or run(*given))
    map_of(builtin_detector(), path)
    for_heat = len(windows)
    fresh = inspected(path, run_options=UNCACHED).findings
    assert for_heat <= len(windows) - for_heat <= for_heat + 1  # one may be the decoder's trial
    windows.clear()
    (kept,) = inspected(path).findings.cracks
    assert np.array_equal(kept.stations, fresh.cracks[0].stations) and len(windows) < for_heat


def test_a_model_file_holds_its_decoder_and_the_cache_knows_it():
    found = from_bytes(to_bytes(builtin_detector()))
    blind = replace(found, decoder={**found.decoder, "output.bias": np.full(16, -99, "f4")})
    assert FindingsJob(blind).identity != FindingsJob(found).identity and blind != found
    assert [len(found_in(two_cracks(), model)[0].cracks) for model in (found, blind)] == [2, 0]


def test_a_decoder_that_does_not_fit_is_refused():
    found = builtin_detector()
    with pytest.raises(CrackError, match="damaged"):
        from_bytes(to_bytes(replace(found, sizing=builtin_detector(1).sizing)))
    with pytest.raises(CrackError, match="decoder is damaged"):
        found_in(cracked(1), replace(found, decoder={"output.bias": np.zeros(3, "f4")}))


@given(st.integers(1, 3000), st.integers(1, 3000))
def test_windows_cover_a_view_of_any_size(height, width):
    sizing = builtin_detector().sizing
    padded, *spans = sizing.cover(np.broadcast_to(np.uint8(0), (height, width, 1)), 16)
    for length, along in zip(padded.shape, spans, strict=False):
        starts, stops = np.array([(span.start, span.stop) for span in along]).T
        assert (starts[0], stops[-1]) == (0, length) and (stops - starts <= sizing.window).all()
        assert (stops[:-1] - starts[1:] >= sizing.overlap).all() and not (starts % 16).any()


@needs_data
def test_the_cases_that_were_cleared():
    with (DATA / "cases" / "truth.csv").open() as stream:
        cases = [case for case in csv.DictReader(stream) if case["image"].startswith("missed/")]
    assert len(cases) == 10
    for case in cases:
        photo = inspected(DATA / "cases" / case["image"])
        assert photo.verdict in ("cracked", "possible crack"), case
        if "gaping" in case["image"] or "crazing" in case["image"]:
            length = sum(graded.crack.length for graded in photo.cracks)
            assert length == pytest.approx(float(case["total_length_px"]), rel=0.15), case
            width = max(photo.findings.cracks, key=lambda crack: crack.length).mean_width
            assert width == pytest.approx(float(case["width_px"]), rel=0.1, abs=0.5), case


@needs_data
@pytest.mark.parametrize(("name", "least"), [("bridges", 0.7), ("dam", 0.87), ("drone", 0.85)])
def test_line_f1_on_other_cameras(name, least):
    paths = other_cameras(DATA, name, "test")[-5 if name == "bridges" else 0 :]
    counts = [line_counts(found_in(path.read_bytes())[1], outline_of(path)) for path in paths]
    assert line_f1(counts)[0] > least
