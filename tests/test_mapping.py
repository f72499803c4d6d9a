"""A scale is a mapping to the surface, applied point by point."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import estimate_transform, warp

from orangecontrib import cracks
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.survey import edits

from .support import save, two_cracks
from .surveys import after, line, photo_with, row_of

# A wall of 90 by 60 mm, whose right end is twice as far away as its left.
CORNERS = [(0, 0), (900, 150), (900, 450), (0, 600)]
SLANTED = cracks.rectangle_scale(CORNERS, 90, 60)


def scaled(found, scale=SLANTED):
    return after(photo_with(found), edits.scaling, scale)


@given(st.lists(st.floats(-60, 60), min_size=8, max_size=8))
def test_a_rectangle_s_sides_have_their_lengths(shifts):
    corners = np.array([(200, 150), (700, 150), (700, 450), (200, 450)]) + np.reshape(
        shifts, (4, 2)
    )
    sides = [line(corners[n], corners[(n + 1) % 4]) for n in range(4)]
    photo = scaled(sides, cracks.rectangle_scale(corners, 50, 30))
    if photo.no_scale:
        assert photo.no_scale == "the view is too slanted"
    else:
        lengths = {graded.crack: graded.surface.length for graded in photo.cracks}
        assert [lengths[side] for side in sides] == pytest.approx([50, 30, 50, 30], rel=0.01)


def test_the_far_end_of_an_even_line_is_its_widest():
    photo = scaled([line((0, 300), (900, 300), width=4)])
    (graded,) = photo.cracks
    assert graded.width == pytest.approx(4 * 60 / 300, rel=0.01)
    assert graded.widest_point == (900, 300)
    assert photo.width_text(graded, "mm") == "0.8 mm"
    assert row_of(photo)["total_length_mm"] == pytest.approx(90, rel=0.01)


def test_a_square_view_is_one_number():
    found = [line((100, 100), (700, 400))]
    square = cracks.rectangle_scale([(0, 0), (900, 0), (900, 600), (0, 600)], 90, 60)
    one, other = row_of(scaled(found, square)), row_of(photo_with(found, None, 0.1))
    for name in ("total_length_mm", "max_width_mm", "density_m_per_m2", "mm_per_pixel"):
        assert one[name] == pytest.approx(other[name])


def test_a_slanted_photograph_gives_the_sizes_of_a_square_one(tmp_path):
    square = np.array([(0, 0), (900, 0), (900, 600), (0, 600)], float)
    corners = np.array([(0, 0), (1100, 120), (1100, 720), (0, 900)], float)
    back = estimate_transform("projective", corners, square)
    slanted = warp(two_cracks(), back, output_shape=(900, 1100), mode="reflect", order=3)
    save(tmp_path / "square.png", two_cracks())
    save(tmp_path / "slanted.png", (slanted.clip(0, 1) * 255).round().astype(np.uint8))
    scales = {"slanted.png": cracks.rectangle_scale(corners, 90, 60), "square.png": 0.1}
    ours, right = (p.cracks[0] for p in cracks.inspect(tmp_path, scales=scales).assessed.values())
    assert ours.crack.mean_width > 1.3 * right.crack.mean_width
    assert ours.surface.mean_width == pytest.approx(right.surface.mean_width, rel=0.05)
    assert ours.surface.length == pytest.approx(right.surface.length, rel=0.03)


def test_a_view_that_reaches_the_horizon_has_no_scale():
    scale = cracks.rectangle_scale([(0, 0), (400, 250), (400, 350), (0, 600)], 90, 60)
    photo = scaled([line((0, 300), (900, 300))], scale)
    assert (photo.scale, photo.cracks[0].band.title) == (None, "no scale")


def test_swapping_the_rectangle_s_sides_is_a_change_of_scale():
    photo = after(scaled([line((0, 300), (900, 300))]), edits.marking, True)
    assert photo.status == "reviewed"
    swapped = cracks.rectangle_scale(CORNERS, 60, 90)
    assert after(photo, edits.scaling, swapped).status == "scale changed"


@pytest.mark.parametrize("corners", [CORNERS[:3], [CORNERS[n] for n in (0, 2, 1, 3)], [(0, 0)] * 4])
def test_what_is_no_rectangle_is_refused(corners):
    with pytest.raises(CrackError, match="corners"):
        cracks.rectangle_scale(corners, 90, 60)
