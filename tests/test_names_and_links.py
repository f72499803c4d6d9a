"""Names and links that a drive allows, but that are awkward to list or to write beside."""

import numpy as np
import pytest
from PIL import Image

from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.picture_files import PictureFiles
from orangecontrib.cracks.widgets.owcrackimages import OWCrackImages

from .canvas import CrackWidgetTest, messages
from .support import rows, run, save, scratch, sound, write_folder


@pytest.mark.parametrize(
    ("words", "sheet", "pictures", "suffix"),
    [
        (["inspect"], "images.csv", "masks", ".png"),
        (["detect", "--heatmaps"], "results.csv", "heatmaps", ".jpg"),
    ],
)
def test_every_photograph_gets_a_picture_of_its_own(tmp_path, words, sheet, pictures, suffix):
    usual = ["span/plain.jpg", f"a.jpg{suffix}/b.jpg"]
    odd = ["a.jpg", "x" * 249 + ".jpg", "y" + "x" * 248 + ".jpg", "墙" * 83 + ".jpg"]
    widths = {name: 100 + number for number, name in enumerate(usual + odd)}
    for name, width in widths.items():
        save(tmp_path / "in" / name, sound(1)[:100, :width])
    out = tmp_path / "out"
    for _ in range(2):
        assert run(words[0], tmp_path / "in", "-o", out, *words[1:]) == 0
    assert {row["image"] for row in rows(out / sheet)} == set(widths)
    files = [file for file in (out / pictures).rglob(f"*{suffix}") if file.is_file()]
    made = {Image.open(file).width: file for file in files}
    assert len(files) == len(made) == len(widths)
    assert [made[widths[name]] for name in usual] == [out / pictures / (n + suffix) for n in usual]
    assert all(made[widths[name]].name.endswith(name[-20:] + suffix) for name in odd)


def saved(folder, names):
    files = PictureFiles(folder, "in", [f"in/{name}" for name in names], ".png")
    for shade, name in enumerate(names):
        files.save(f"in/{name}", Image.new("L", (1, 1), shade))
    return [file for file in folder.rglob("*.png") if file.is_file()]


def test_names_that_differ_only_in_case_stay_apart_on_any_drive(tmp_path):
    files = saved(tmp_path, ["A.jpg", "a.jpg", "a.JPG"])
    assert len({file.name.casefold() for file in files}) == 3


def test_an_earlier_runs_picture_is_not_in_the_way_of_a_folder(tmp_path):
    saved(tmp_path, ["a.jpg"])
    files = saved(tmp_path, ["b.jpg", "a.jpg.png/c.jpg"])
    assert [np.asarray(Image.open(f)).item() for f in files if "c.jpg" in f.name] == [1]


def test_a_photograph_is_listed_once_and_under_its_real_name(tmp_path):
    root = tmp_path / "in"
    for name in ("in/span1/a.png", "in/span2/deck/b.png", "drive/c.png", "d.png"):
        save(tmp_path / name, sound(1, 32))
    links = {
        "latest": "span1",
        "span1/deck": "../span2/deck",
        "span3": "../drive",
        "newest": "span3",
        "cover.png": "span1/a.png",
        "span1/d.png": "../../d.png",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    (tmp_path / "shortcut").symlink_to(root)
    expected = ["span1/a.png", "span1/d.png", "span2/deck/b.png", "span3/c.png"]
    assert find_images(root).names == find_images(tmp_path / "shortcut").names == expected


def test_a_link_that_gives_a_label_is_kept(tmp_path):
    (tmp_path / "cracked").mkdir()
    (tmp_path / "cracked" / "a.png").symlink_to(save(tmp_path / "all" / "a.png", sound(1, 32)))
    assert find_images(tmp_path).names == ["all/a.png", "cracked/a.png"]


def with_lost_links():
    root = write_folder(scratch(), 8, 2, 40)
    for name in ("span 2.1", "cracked/lost.jpg", "notes.txt"):
        (root / name).symlink_to(root.parent / "unplugged" / name)
    return root


@pytest.mark.parametrize("words", [["inspect"], ["detect"], ["train", "--epochs", 1]])
def test_a_link_whose_target_is_gone_is_named(tmp_path, words):
    assert run(words[0], with_lost_links(), "-o", tmp_path / "out", *words[1:]) == 3
    skipped = rows(next(tmp_path.rglob("*skipped.csv")))
    assert [row["image"] for row in skipped] == ["cracked/lost.jpg", "span 2.1"]
    assert all("a link to" in row["reason"] and "unplugged" in row["reason"] for row in skipped)


class TestCrackImages(CrackWidgetTest):
    def test_a_link_whose_target_is_gone_is_named(self):
        self.widget = self.create_widget(OWCrackImages)
        self.widget.open_folder(str(with_lost_links()))
        assert self.output("data").domain.class_var.name == "condition"
        assert "span 2.1: it is a link to" in messages(self.widget.Warning)
