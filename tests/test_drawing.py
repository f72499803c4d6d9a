import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from orangecontrib.cracks.imaging.tiles import Sizing, turned
from orangecontrib.cracks.synthetic.confetti import draw_confetti
from orangecontrib.cracks.synthetic.drawn_cracks import draw_crack
from orangecontrib.cracks.synthetic.strokes import stroke

GREY = np.full((256, 256, 3), 150, np.uint8)


@pytest.mark.parametrize("width", [0.5, 1, 3, 20])
def test_a_stroke_holds_as_much_ink_as_it_is_wide(width):
    path = np.stack([np.arange(0, 100, 0.6), np.full(167, 50.3)], axis=1)
    cover = stroke((100, 100), path, np.full(167, float(width)))
    assert cover[:, 20:80].sum(0).mean() == pytest.approx(width, rel=0.12)


@given(st.integers(0, 10**6))
def test_a_drawn_crack_is_where_its_mask_says(seed):
    picture, mask = draw_crack(GREY, np.random.default_rng(seed))
    assert picture[mask].mean() < 149
    far = ndimage.distance_transform_edt(~mask) > 30
    assert (picture[far] >= 140).all()


@given(st.integers(0, 10**6))
def test_confetti_is_translucent_and_within_its_mask(seed):
    picture, mask = draw_confetti(GREY, np.random.default_rng(seed))
    assert (picture[~mask] == 150).all()
    assert 0 < mask.sum() < 15 * 23 * 23
    assert 0 < np.median(np.abs(picture[mask].astype(int) - 150).max(1)) <= 0.64 * 150 + 1


@given(st.integers(256, 5000))
def test_tiles_cover_a_side_and_overlap(length):
    starts = Sizing("tiles").starts(length)
    assert (starts[0], starts[-1]) == (0, length - 256)
    assert all(0 < step <= 224 for step in np.diff(starts))


def test_the_eight_turns_differ():
    assert len({turned(np.arange(9).reshape(3, 3), way).tobytes() for way in range(8)}) == 8
