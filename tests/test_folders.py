import csv

import numpy as np
import pytest

from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.files import picture_folder, replacing, write_csv
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.labels import (
    CRACKED,
    IGNORED,
    SOUND,
    UnclearLabels,
    recognise,
    truth_of,
)
from orangecontrib.cracks.imaging.sdnet import source_photographs, surface_of


@pytest.mark.parametrize(
    "name",
    [
        "no_crack",
        "Non-cracked",
        "NEGATIVE",
        "D/UD",
        "Decks\\Non-cracked",
        "crack-free",
        "cracks/uncracked",
        "Without Cracks",
        "cracks/Negative",
        "crack-images/train/no_crack",
        "sound/W/UW",
    ],
)
def test_names_for_sound(name):
    assert recognise(name) == SOUND


@pytest.mark.parametrize(
    "name", ["Cracked", "crack", "Positive", "W/CW", "cracked/bridge 4", "with_cracks"]
)
def test_names_for_cracked(name):
    assert recognise(name) == CRACKED


@pytest.mark.parametrize(
    "name", ["0", "1", "yes", "A", ".", "hardly cracked", "crack survey", "sin crack"]
)
def test_other_names_are_asked_about(name):
    with pytest.raises(UnclearLabels):
        truth_of([name, "cracked"])


@pytest.mark.parametrize(
    "name",
    [
        *("cracked/up", "cracked/good", "Cracked\\normal", "sound/CW", "cracks/good", "crack/up"),
        *("cracked/uncracked", "Negative/cracks", "Positive/span 1/Negative", "ok/cracks/neg"),
    ],
)
def test_folders_that_disagree_are_asked_about(name):
    with pytest.raises(UnclearLabels) as asked:
        truth_of([name, "cracked", "uncracked"])
    assert asked.value.names == [name]


def test_the_users_word_comes_first():
    truth = truth_of(
        ["A", "Positive", "junk", None], {"A": CRACKED, "Positive": SOUND, "junk": IGNORED}
    )
    np.testing.assert_array_equal(truth, [1, 0, np.nan, np.nan])


def test_listing_passes_over_what_is_not_a_photograph(tmp_path):
    picture_folder(tmp_path / "out")
    for name in (
        "b/1.JPG",
        "a.png",
        "._a.png",
        "Thumbs.db",
        ".hidden/a.png",
        "__MACOSX/a.png",
        "out/a.jpg",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert find_images(tmp_path).names == ["a.png", "b/1.JPG"]


def test_missing_and_empty_folders(tmp_path):
    with pytest.raises(CrackError, match="no folder"):
        find_images(tmp_path / "gone")
    with pytest.raises(CrackError, match="no images"):
        find_images(tmp_path)


def test_sdnet_layout():
    names = ["D/CD/7001-2.jpg", "D/UD/7002-15_2.jpg", "P/CP/001-252.jpg", "other.jpg"]
    assert source_photographs(names) == ["7001", "7002", "001", None]
    assert source_photographs(["2025-001.jpg", "2025-002.jpg", "2026-001.jpg"]) == [None] * 3
    assert [surface_of(s) for s in ("D/CD", "Walls/Cracked", "Positive")] == ["deck", "wall", None]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError), replacing(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_pictures_are_not_written_among_the_users_files(tmp_path):
    (tmp_path / "mine.jpg").touch()
    with pytest.raises(CrackError, match="other files"):
        picture_folder(tmp_path)


def test_text_is_no_formula(tmp_path):
    write_csv(tmp_path / "a.csv", ("image", "note", "score"), [("=1+1.jpg", "@x", -1.5)])
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))[1] == [
        "./=1+1.jpg",
        "'@x",
        "-1.5",
    ]
