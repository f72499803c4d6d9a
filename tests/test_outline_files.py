"""Masks and LabelMe files: finding them, reading them, and writing them from reviews."""

import base64
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from orangecontrib.cracks.errors import CrackError, UnreadableImage
from orangecontrib.cracks.files import picture_folder
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.teaching.labelme import labelme_content, read_labelme
from orangecontrib.cracks.teaching.lessons import CRACK, IGNORED, UNCRACKED
from orangecontrib.cracks.teaching.mask_files import read_masks
from orangecontrib.cracks.teaching.outline_files import lessons_among
from orangecontrib.cracks.teaching.reviews import outline_of

from .support import save, scratch
from .surveys import after, findings_of, line, photo_with

SHAPE = 60, 80
BAR = np.zeros(SHAPE, bool)
BAR[20:24, 10:70] = True
GREY = np.full((*SHAPE, 3), 128, np.uint8)


def coloured(colour, ground=(0, 0, 0)):
    return Image.fromarray(np.where(BAR[..., None], colour, ground).astype(np.uint8))


@pytest.mark.parametrize(
    "picture",
    [
        Image.fromarray(BAR),
        Image.fromarray(BAR * np.uint8(255)),
        Image.fromarray(BAR * np.uint8(1)),
        Image.fromarray(BAR * np.uint16(65535)),
        coloured((255, 255, 255)),
        coloured((128, 0, 0)).quantize(),
        coloured((0, 0, 0, 255), (0, 0, 0, 0)),
        coloured((255, 255, 255, 255), (0, 0, 0, 255)),
    ],
)
def test_a_mask_means_the_same_however_it_is_saved(tmp_path, picture):
    picture.save(tmp_path / "a.png")
    assert np.array_equal(read_masks(tmp_path / "a.png", None, SHAPE).labels, BAR * CRACK)


def test_a_mask_that_is_unclear_names_the_cause(tmp_path):
    two = np.array(coloured((255, 0, 0)))
    two[40:50] = (0, 255, 0)
    for pixels, cause in (
        (~BAR, "mostly pale"),
        (two, "several colours"),
        (BAR.T, "for 60 × 80 pixels, but it has 80 × 60"),
    ):
        with pytest.raises(UnreadableImage, match=cause):
            read_masks(save(tmp_path / "a.png", pixels), None, SHAPE)
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:-30])
    with pytest.raises(UnreadableImage, match="damaged"):
        read_masks(tmp_path / "a.png", None, SHAPE[::-1])


def labelme(path, *shapes, **fields):
    shapes = [{"label": s[0], "shape_type": s[1], "points": s[2], **dict(s[3:])} for s in shapes]
    path.write_text(json.dumps({"version": "5.8", "flags": {}, "shapes": shapes, **fields}))
    return path


def test_each_labelme_shape(tmp_path):
    stencil = io.BytesIO()
    Image.fromarray(np.ones((2, 3), np.uint8)).save(stencil, "PNG")
    path = labelme(
        tmp_path / "a.json",
        ("Crack", "polygon", [[10, 20], [69, 20], [69, 23], [10, 23]]),
        ("spall", "rectangle", [[50, 30], [60, 10]]),
        ("crack", "rectangle", [[0, 0], [5, 5]]),
        ("hairline crack", "linestrip", [[10, 45], [40, 45]]),
        ("no crack", "circle", [[15, 21], [17, 21]]),
        (
            "crack",
            "mask",
            [[70, 50], [72, 51]],
            ("mask", base64.b64encode(stencil.getvalue()).decode()),
        ),
    )
    labels = read_labelme(path, SHAPE).labels
    expected = {(30, 21): CRACK, (55, 21): CRACK, (55, 12): IGNORED, (3, 3): IGNORED}
    expected |= {(20, 45): CRACK, (20, 50): IGNORED, (15, 21): UNCRACKED, (72, 51): CRACK}
    expected |= {(30, 10): UNCRACKED, (73, 51): UNCRACKED}
    assert {(x, y): labels[y, x] for x, y in expected} == expected


def test_a_labelme_file_for_another_picture_or_cut_off(tmp_path):
    path = labelme(tmp_path / "a.json", imageHeight=80, imageWidth=60)
    with pytest.raises(UnreadableImage, match="for 60 × 80 pixels"):
        read_labelme(path, SHAPE)
    path.write_text(path.read_text()[:-9])
    with pytest.raises(UnreadableImage, match="damaged"):
        read_labelme(path, SHAPE)
    stencil = save(tmp_path / "a.png", BAR).read_bytes()[:-30]
    labelme(path, ("crack", "mask", [[0, 0]], ("mask", base64.b64encode(stencil).decode())))
    with pytest.raises(UnreadableImage, match="damaged"):
        read_labelme(path, SHAPE)


@given(st.integers(0, 10**6))
def test_labelme_files_give_back_their_labels_but_for_the_edges(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), 4)
    labels = np.digitize(field / field.std(), (-0.2, 0.6)).astype(np.uint8)
    (path := scratch() / "a.json").write_bytes(labelme_content(labels, "a.jpg"))
    back = read_labelme(path, SHAPE).labels
    greatest = ndimage.maximum_filter(labels, 3, mode="constant", cval=9)
    inside = ndimage.minimum_filter(labels, 3) == greatest
    assert np.array_equal(back[inside], labels[inside])
    assert (back == labels).mean() > 0.9


def found(root, *names, masks=None):
    """The outline file of each image that has one, after writing all the named files."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        labelme(root / name) if name.endswith("json") else save(root / name, GREY)
    lessons = lessons_among(find_images(root).paths, masks and root / masks)
    return {
        each.path.removeprefix(f"{root}/"): each.outline_files[0].relative_to(root).as_posix()
        for each in lessons
    }


def test_outlines_are_found_by_stem_or_whole_name(tmp_path):
    names = "images/a.jpg", "images/b.JPG", "images/c.jpg", "images/sub/a.jpg", "images/d.jpg"
    outlines = "masks/a.png", "masks/B.jpg.PNG", "masks/sub/a.png", "images/d.json"
    assert found(tmp_path, *names, *outlines) == {
        "images/a.jpg": "masks/a.png",
        "images/b.JPG": "masks/B.jpg.PNG",
        "images/d.jpg": "images/d.json",
        "images/sub/a.jpg": "masks/sub/a.png",
    }


def test_a_named_folder(tmp_path):
    names = "east/1.jpg", "west/1.jpg", "west/2.jpg", "drawn/1.png", "drawn/2.png"
    assert found(tmp_path, *names, masks="drawn") == {"west/2.jpg": "drawn/2.png"}
    with pytest.raises(CrackError, match="holds no outlines"):
        lessons_among([tmp_path / "west" / "2.jpg"], tmp_path / "east")


def test_masks_beside_their_images(tmp_path):
    assert found(tmp_path, "a.jpg", "a.png", masks=".") == {"a.jpg": "a.png"}


def test_neither_a_detectors_own_masks_nor_other_json_files_teach(tmp_path):
    picture_folder(tmp_path / "masks")
    save(tmp_path / "images" / "b.jpg", GREY)
    (tmp_path / "images" / "b.jpg.json").write_text('{"title": "b.jpg"}')
    assert found(tmp_path, "images/a.jpg", "masks/a.jpg.png") == {}


def test_one_mask_for_two_images_teaches_neither(tmp_path):
    found(tmp_path, "images/a.jpg", "images/a.tif", "masks/a.png")
    for lesson in (lessons := lessons_among(find_images(tmp_path).paths)):
        with pytest.raises(UnreadableImage, match="fits 2 images"):
            lesson.outline(SHAPE)
    assert len(lessons) == 2


def test_what_a_review_says_of_each_place():
    def across(y):
        return line((100, y), (800, y))

    kept, false, doubtful, later = map(across, (100, 200, 300, 500))
    photo = photo_with(findings_of([kept, false], [doubtful]))
    photo = after(photo, edits.rejecting, [false])
    photo = after(photo, edits.tracing, [[100, 400], [800, 400]])
    photo = after(photo, edits.excluding, [700, 0, 899, 599])
    photo = after(photo, edits.outlining, [[0, 0], [50, 0], [50, 50], [0, 50]], "spall")
    photo = after(photo, edits.marking, True)
    # Another detector has lost the first crack, and finds one that the reviewer never saw.
    outline = outline_of(photo_with(replace(photo.findings, cracks=[false, later]), photo.review))
    assert outline.labels[100:600:100, 400].tolist() == [CRACK, 0, 0, CRACK, IGNORED]
    assert outline.labels[100, 750] == outline.labels[20, 20] == IGNORED
    assert set(outline.refused[:, 1]) == {200}
