import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks.references import readings
from benchmarks.rendered import is_within, render
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.execution.jobs import Source
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.measuring.jobs import FindingsJob, grey_of
from orangecontrib.cracks.measuring.lines import followed, measure
from orangecontrib.cracks.measuring.pairs import separate_pairs
from orangecontrib.cracks.measuring.quality import Quality
from orangecontrib.cracks.measuring.skeleton import centres_of, trees_of
from orangecontrib.cracks.progress import silent

from .support import DATA, detector, needs_data, planted, sound


def drawn(*lines, width=4, side=600):
    """A grey picture and its mask."""
    fine = Image.new("L", (side * 4, side * 4))
    for line in lines:
        ImageDraw.Draw(fine).line((np.ravel(line) * 4 + 1.5).tolist(), 255, round(width * 4))
    cover = np.asarray(fine.reduce(4)) / 255
    return (180 - 130 * ndimage.gaussian_filter(cover, 0.6)).astype(np.uint8), cover > 0.3


def cracks_in(grey, mask):
    return [measure(grey, lines, mask, 1) for lines in trees_of(centres_of(mask, silent))]


def found_in(picture, using=None):
    if not isinstance(picture, bytes):
        stream = io.BytesIO()
        Image.fromarray(picture).save(stream, "BMP")
        picture = stream.getvalue()
    findings = FindingsJob(using or builtin_detector())(Source(picture), silent)
    return findings, findings.mask()


@settings(max_examples=25)
@given(st.floats(0, 179), st.floats(2, 20))
def test_a_straight_crack_at_any_angle(angle, width):
    reach = 220 * np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
    grey, mask = drawn([300 - reach, 300 + reach], width=width)
    (crack,) = cracks_in(grey, mask)
    as_drawn = (180.0 - grey).sum() / 130 / 440  # Pillow may draw it a quarter of a pixel thinner
    assert is_within(crack, 440, as_drawn) == (True, True, True)
    assert abs((crack.orientation - angle + 90) % 180 - 90) < 1
    assert crack.centre == pytest.approx((300, 300), abs=4)
    assert crack.width_range[0] < width < crack.width_range[1]


def test_small_gaps_are_joined_but_add_no_length():
    pieces = [(50, 100, 200, 110), (215, 111, 350, 120), (430, 125, 550, 133)]
    lengths = sorted(crack.length for crack in cracks_in(*drawn(*pieces)))
    assert lengths == pytest.approx([120, 289], rel=0.02)


def test_a_branch_counts_and_a_spur_does_not():
    (crack,) = cracks_in(*drawn((50, 300, 550, 300), (200, 300, 320, 140), (400, 300, 404, 312)))
    assert (crack.branches, crack.length) == (1, pytest.approx(700, rel=0.02))
    assert crack.max_width == pytest.approx(4, abs=0.4)  # not the fork's


def test_a_ring_keeps_its_length():
    turn = np.linspace(0, 2 * np.pi, 90)
    (crack,) = cracks_in(*drawn(300 + 150 * np.column_stack([np.cos(turn), np.sin(turn)])))
    assert crack.length == pytest.approx(2 * np.pi * 150, rel=0.03)


def test_the_width_is_the_pictures_and_not_the_masks():
    grey, mask = drawn((50, 100, 550, 400), width=3)
    (crack,) = cracks_in(grey, ndimage.binary_dilation(mask, iterations=3))
    assert crack.mean_width == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize("width", [0.4, 0.7, 1.0])
def test_a_blurred_hairline_is_not_read_as_a_wider_pale_crack(width):
    grey = drawn((50, 100, 550, 400), width=2)[0]
    grey = (180 - (180.0 - grey) * width / 2 * 0.85 * 180 / 130).round().astype(np.uint8)
    (crack,) = cracks_in(grey, grey < 172)
    assert crack.max_width == pytest.approx(width, abs=0.2)


def test_a_pale_crack_is_as_wide_as_it_looks():
    grey, mask = drawn((50, 100, 550, 400), width=6)
    (crack,) = cracks_in(120 + grey // 3, mask)
    assert crack.max_width == pytest.approx(6, abs=0.6)


def test_a_hairline_in_a_stain_is_thin_but_may_be_as_wide_as_it_looks():
    grey, mask = drawn((50, 100, 550, 400), width=2)
    dip = (180.0 - grey) * 0.15 + ndimage.gaussian_filter(180.0 - grey, 3) * 0.7
    (crack,) = cracks_in((180 - dip).round().astype(np.uint8), mask)
    assert crack.max_width < 1.5 and crack.width_range[1] > 3.5


@pytest.mark.parametrize("hole", [12, 24, 40])
def test_a_blowhole_is_no_width_but_a_wide_stretch_is(hole):
    grey, mask = drawn((50, 300, 550, 300), width=3)
    inside = np.hypot(*(np.indices(grey.shape) - 300)) < hole / 2
    (crack,) = cracks_in(np.where(inside, 50, grey).astype(np.uint8), mask | inside)
    assert crack.max_width == pytest.approx(3, abs=0.4) and crack.width_range[1] < 4.5
    wide, more = drawn((300 - 2 * hole, 300, 300 + 2 * hole, 300), width=hole)
    (crack,) = cracks_in(np.minimum(grey, wide), mask | more)
    assert crack.max_width == pytest.approx(hole, rel=0.1)
    assert abs(crack.widest_point[0] - 300) < 2 * hole


def test_the_edge_of_a_shadow_has_no_width():
    grey, mask = drawn((50, 300, 550, 300), width=8)
    grey[300:] = 50
    (crack,) = cracks_in(grey, mask)
    assert crack.width_range == (0, np.inf)


@pytest.mark.parametrize(("width", "gap"), [(3, 5), (4, 5), (5, 6), (5, 12), (9, 6)])
def test_two_cracks_side_by_side(width, gap):
    content, length = render(sound(gap, 448), np.random.default_rng(width), width, 20 * gap, gap)
    cracks = found_in(content)[0].cracks
    assert sum(crack.length for crack in cracks) == pytest.approx(2 * length, rel=0.06)
    assert [c.max_width for c in cracks] == pytest.approx([width] * len(cracks), abs=0.5)


def test_rubble_does_not_part_a_wide_crack():
    grey, mask = drawn((50, 300, 550, 300), width=24)
    for left in range(70, 520, 45):
        grey[296:304, left : left + 18] = 180
    parted = mask.copy()
    separate_pairs(grey, parted)
    assert (parted == mask).all()
    assert cracks_in(grey, mask)[0].mean_width == pytest.approx(24, rel=0.1)


@needs_data
def test_widths_of_real_cracks():
    """These profiles chose the settings, so this only guards against a change for the worse."""
    true, ours, low, high, _ = readings(DATA / "checking" / "widths.csv").T
    assert np.abs(ours - true).mean() < 0.27 and np.mean((low <= true) & (true <= high)) > 0.9


@needs_data
@pytest.mark.parametrize(
    ("name", "width"), [("pair-3px-8-apart.jpg", 3), ("pair-read-as-one.png", 5)]
)
def test_pairs_on_real_concrete(name, width):
    cracks = found_in((DATA / "cases" / "widths" / name).read_bytes())[0].cracks
    assert {round(crack.max_width) for crack in cracks} == {width}


@needs_data
def test_a_real_cracks_range_holds_when_it_is_mirrored_or_turned():
    image = read_image(DATA / "deepcrack" / "images" / "11134.jpg")
    found = (found_in(copy)[0].cracks for copy in (image, image[:, ::-1], np.rot90(image)))
    low, high = np.transpose([max(c.width_range for c in cracks) for cracks in found])
    assert 3 < low.max() < high.min() < 7


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 90), st.integers(1, 90))
def test_any_mask_gives_finite_cracks(seed, height, width):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=(height, width)), 2) > rng.normal(0, 0.1)
    for crack in cracks_in(rng.integers(0, 256, mask.shape, np.uint8) * (seed % 2), mask):
        assert np.isfinite([crack.length, crack.mean_width, crack.orientation, *crack.centre]).all()


def test_rendered_cracks_from_file_to_measurements():
    rng, results = np.random.default_rng(7), []
    for number, width in enumerate(np.geomspace(2, 20, 20)):
        content, length = render(sound(number, 512), rng, width, number * 9)
        longest = max(found_in(content)[0].cracks, key=lambda crack: crack.length)
        results.append(is_within(longest, length, width))
    assert (np.mean(results, axis=0) >= 0.9).all()


@pytest.mark.parametrize("trained", [False, True])
def test_a_hairline_and_a_gaping_crack_across_the_seams(trained):
    image = planted(sound(2, 1300), 900, 650, 1.5, 900, 1.5)
    gap = drawn(
        (250, 50, 190, 250, 290, 400, 220, 620, 330, 800, 230, 1000, 300, 1250), width=70, side=1300
    )[0]
    image = (image * (gap[..., None] / 180)).astype(np.uint8)
    findings, mask = found_in(image, detector() if trained else None)
    hairline, gaping = sorted(findings.cracks, key=lambda crack: crack.max_width)
    assert 900 < hairline.length < 1050 and hairline.mean_width == pytest.approx(1.5, abs=0.5)
    assert gaping.max_width == pytest.approx(70, rel=0.1)
    assert mask[gap < 80].mean() > 0.8 and not mask[:, 1150:].any()


def test_a_few_clicks_follow_a_crack():
    corners = [(60, 300), (160, 320), (300, 280), (420, 315), (540, 300)]
    grey = drawn(corners, width=7)[0]
    crack = measure(grey, [followed(grey, np.array([[61.0, 301], [539, 299]]))], None, np.nan)
    length = np.linalg.norm(np.diff(corners, axis=0), axis=1).sum()
    assert is_within(crack, length, 7) == (True, True, True)


def test_faults_of_a_photograph():
    grey, rng = grey_of(sound(1, 700)), np.random.default_rng(0)
    blurred = ndimage.gaussian_filter(grey.astype(float), 6) + rng.normal(0, 2, grey.shape)
    pictures = {
        None: grey,
        "too dark": grey // 8,
        "overexposed": np.full_like(grey, 255),
        "too blurred": blurred.astype(np.uint8),
        "too small": grey[:20],
    }
    assert [Quality.of(picture).fault for picture in pictures.values()] == list(pictures)
    assert Quality.of(np.full_like(grey, 128)).fault == "too blurred"


@needs_data
def test_real_masks():
    hits = total = 0
    for path in sorted((DATA / "deepcrack" / "images").iterdir())[::4]:
        mask = found_in(path.read_bytes())[1]
        true = np.asarray(
            Image.open(next(path.parents[1].glob(f"masks/{path.stem}.*"))).convert("1")
        )
        hits, total = hits + (mask & true).sum(), total + mask.sum() + true.sum()
    assert 2 * hits / total > 0.8
