import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from orangecontrib.cracks.commands.canvas import copy_of_first_tutorial
from orangecontrib.cracks.detection.model_file import load_detector, save_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.reading import read_image

from .lessons import briefly, outlined_folder
from .support import ROOT, detector, folder, offline, rows, run, write_folder


@pytest.fixture
def model(tmp_path):
    save_detector(detector(), tmp_path / "model.fcdd")
    return tmp_path / "model.fcdd"


def test_train_calibrate_detect(tmp_path, capsys):
    first, second, out = tmp_path / "a.fcdd", tmp_path / "b.fcdd", tmp_path / "out"
    assert (
        run("train", folder("training").root, "-o", first, "--backbone", "resnet18", "--seed", 3)
        == 0
    )
    assert run("calibrate", first, folder("calibration").root, "-o", second) == 0
    assert run("detect", folder("test").root, "-o", out, "--model", second, "--heatmaps") == 0
    results, calibrated = rows(out / "results.csv"), load_detector(second)
    assert (calibrated.training["seed"], len(calibrated.calibrated_on)) == (3, 16)
    assert [row["image"] for row in results] == folder("test").names
    assert [row["prediction"] for row in results] == folder("test").subfolders
    assert [float(row["score"]) for row in results] == score(
        calibrated, folder("test").paths
    ).values.tolist()
    said = capsys.readouterr()
    assert "On 12 labelled images: AUC 1.000 (0." in said.out
    assert "Add 25 cracked images and 23 uncracked images" in said.err

    def change(name):
        overlay = read_image(out / "heatmaps" / f"{name}.jpg").astype(int)
        return np.abs(overlay - read_image(folder("test").root / name)).mean()

    assert change("uncracked/0.png") < 3 < change("cracked/0.png")


def test_unreadable_images_are_listed_and_never_called_uncracked(tmp_path, model, capsys):
    images = shutil.copytree(folder("test").root, tmp_path / "images")
    (images / "cracked" / "0.png").write_bytes(b"")
    out = images / "out"
    for _ in range(2):  # the second run must not take the first one's heatmaps for photographs
        assert run("detect", images, "-o", out, "--model", model, "--heatmaps") == 3
        assert [row["image"] for row in rows(out / "results.csv")] == folder("test").names[1:]
    assert rows(out / "skipped.csv") == [{"image": "cracked/0.png", "reason": "the file is empty"}]
    assert "cracked/0.png: the file is empty" in capsys.readouterr().err
    (images / "cracked" / "0.png").unlink()
    assert run("detect", images, "-o", out, "--model", model) == 0
    assert not (out / "skipped.csv").exists()


def test_unclear_labels_are_asked_about(tmp_path, model, capsys):
    images = write_folder(tmp_path / "images", 3, 3, 40, names=("A", "B/x"))
    assert run("calibrate", model, images, "-o", tmp_path / "b.fcdd") == 1
    assert "'A', 'B/x'. Name each with --cracked" in capsys.readouterr().err
    assert (
        run("calibrate", model, images, "-o", tmp_path / "b.fcdd", "--sound", "A", "--cracked", "B")
        == 0
    )
    assert "AUC 1.000" in capsys.readouterr().out


def test_training_images_cannot_calibrate(tmp_path, model, capsys):
    assert run("calibrate", model, folder("training").root, "-o", tmp_path / "b.fcdd") == 1
    assert "has not been trained on" in capsys.readouterr().err


def test_an_input_is_never_written_over(model, capsys):
    assert run("calibrate", model, folder("calibration").root, "-o", model) == 1
    assert "is an input" in capsys.readouterr().err
    assert load_detector(model) == detector()


def test_canvas_never_opens_over_saved_work(tmp_path, monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_DATA", str(tmp_path))
    first = copy_of_first_tutorial()
    assert copy_of_first_tutorial() == first
    first.write_text("my work")
    assert "Find Cracks at Once" in copy_of_first_tutorial().read_text()
    assert first.read_text() == "my work"


def test_weights_fetch_fills_a_folder(tmp_path):
    assert run("weights", "fetch", "resnet18", "--to", tmp_path) == 0
    assert [file.name for file in tmp_path.iterdir()] == ["resnet18.tv_in1k.safetensors"]
    assert run("weights", "fetch", "nonsense") == 1


def test_demo_needs_neither_qt_nor_orange(tmp_path):
    code = "import sys; sys.modules.update(Orange=None, AnyQt=None)\n"
    code += "import orangecontrib.cracks.__main__"
    subprocess.run(
        [sys.executable, "-c", code, "demo", "-o", tmp_path],
        check=True,
        env=offline(tmp_path / "home"),
    )
    assert len(rows(tmp_path / "images.csv")) == 6
    results = rows(tmp_path / "results.csv")
    assert np.mean([f"/{row['prediction']}/" in row["image"] for row in results]) > 0.85
    assert len(list((tmp_path / "heatmaps").rglob("*.jpg"))) == len(results)
    assert len(rows(tmp_path / "clusters.csv")) == len(rows(tmp_path / "suspects.csv")) == 420


@briefly
def test_the_python_pages_examples(tmp_path, monkeypatch):
    for name, role in (
        ("training", "training"),
        ("calibration", "calibration"),
        ("survey", "test"),
    ):
        shutil.copytree(folder(role).root, tmp_path / name)
    shutil.copytree(outlined_folder(), tmp_path / "outlined")
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / "doc" / "python.md").read_text("utf-8"), re.S
    ):
        exec(code, names)
    assert np.array_equal(names["cracked"], folder("calibration").truth())
    assert names["merged"].assessed[0].verdict == "cracked" and not names["disagreements"]
    assert names["changes"].counts()["unchanged"] == len(list(names["joined"].cracks())) > 0
    assert not names["slanted"].assessed[0].scale.is_uniform
    assert list(names["clusters"].values()) == [
        1 + (truth == 1) for truth in folder("test").truth()
    ]
    assert (tmp_path / "results" / "report.html").exists()
    variant = names["variant"]
    assert (variant.backbone.stride, variant.training["anomalies"]) == (8, "dark_band")


def test_embed(tmp_path):
    images = shutil.copytree(folder("test").root, tmp_path / "images")
    (images / "bad.jpg").write_text("text")
    assert run("embed", images, "-o", tmp_path / "a.npz", "--network", "inception-v3") == 3
    saved = np.load(tmp_path / "a.npz")
    assert (saved["image"].tolist(), saved["embedding"].shape) == (folder("test").names, (12, 2048))
    assert rows(tmp_path / "a.skipped.csv")[0]["image"] == "bad.jpg"


def test_cluster(tmp_path, capsys):
    images, out = write_folder(tmp_path / "images", 12, 9, 4000), tmp_path / "out"
    (images / "cracked" / "0.png").rename(images / "uncracked" / "wrong.png")
    assert run("cluster", images, "-o", out, "--clusters", 2) == 0
    second = [row["image"] for row in rows(out / "clusters.csv") if row["cluster"] == "2"]
    assert second == [f"cracked/{n}.png" for n in range(1, 9)] + ["uncracked/wrong.png"]
    assert rows(out / "suspects.csv")[0]["image"] == "uncracked/wrong.png"
    assert "Cross-validated: AUC" in capsys.readouterr().out
    assert (
        run("cluster", images, "-o", out, "--balanced", 8, "--height", 0, "--distance", "euclidean")
        == 0
    )
    assert len({row["cluster"] for row in rows(out / "clusters.csv")}) == 8
    assert run("cluster", images / "cracked", "-o", out) == 0
    assert not (out / "suspects.csv").exists()
