"""Names and links that a drive allows, but that are awkward to list or to write beside."""

import numpy as np
import pytest
from PIL import Image

from orangecontrib.cracks.imaging.picture_files import PictureFiles

from .support import rows, run, save, sound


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
