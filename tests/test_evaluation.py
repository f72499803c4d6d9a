import json
from dataclasses import replace
from unittest.mock import patch

import pytest
from sklearn.metrics import roc_auc_score

from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.recipes import RECIPES

from .support import QUICK, cracked, rows, run, save, sound


class TrainedAgain(Exception):
    pass


NO_TRAINING = patch("orangecontrib.cracks.detection.experiment.train", side_effect=TrainedAgain)


@pytest.fixture
def images(tmp_path, monkeypatch):
    """As SDNET2018's publisher lays them out."""
    monkeypatch.setitem(RECIPES, "default", replace(QUICK, examples=40, epochs=8))
    for number in range(60):
        kind, picture = ("CW", cracked(number)) if number % 3 == 0 else ("UW", sound(number))
        save(tmp_path / "W" / kind / f"{900 + number // 5}-{number}.jpg", picture, quality=95)
    return tmp_path / "W"


def sets_by_photograph(sheet):
    found = {}
    for row in rows(sheet):
        found.setdefault(row["image"][3:6], set()).add(row["set"])
    return found.values()


def test_the_table_its_evidence_and_resuming(images, tmp_path, capsys):
    out = tmp_path / "out"
    words = ["evaluate", images, "-o", out, "--repeats", 2, "--backbone", "resnet18", "--keep-best"]
    words += ["--cracks", 0, "--cracks", 3]
    assert run(*words) == 0
    runs, table = rows(out / "runs.csv"), capsys.readouterr().out
    assert [(r["seed"], r["Training cracked"]) for r in runs] == [
        (s, c) for c in "03" for s in "01"
    ]
    assert all(word in table for word in ("Threshold", "Precision", "SD", "3 real cracks"))
    sheet = out / "runs" / "default-resnet18-3-1.csv"
    assert all(len(sets) == 1 for sets in sets_by_photograph(sheet))
    test = [row for row in rows(sheet) if row["set"] == "test"]
    auc = roc_auc_score([r["label"] == "cracked" for r in test], [float(r["score"]) for r in test])
    assert auc == pytest.approx(float(runs[3]["AUC"]))
    for name in ("AUC", "Accuracy", "Recall", "False alarms"):
        low, value, high = (float(runs[3][name + end]) for end in (" low", "", " high"))
        assert low <= value <= high and low < high
    assert f"{float(runs[3]['AUC low']):.4f} to" in table
    assert "torch" in json.loads(sheet.with_suffix(".json").read_text())["settings"]["versions"]
    best = max(runs, key=lambda r: (float(r["Calibration AUC"]), float(r["Calibration Youden"])))
    assert load_detector(out / "best.fcdd").threshold == float(best["Threshold"])

    with NO_TRAINING:
        assert run(*words) == 0
        assert capsys.readouterr().out == table
        save(images / "UW" / "900-1.jpg", sound(99))
        with pytest.raises(TrainedAgain):  # other images are another experiment
            run(*words)


def test_it_stays_on_the_general_backbone_and_can_split_as_the_paper_does(images, tmp_path, capsys):
    words = ["--repeats", 1, "--split", "random", "--sound-counts", 12, 6, 8]
    assert run("evaluate", images, "-o", tmp_path, *words) == 0
    (result,) = rows(tmp_path / "runs.csv")
    assert ("general" in result["variant"], result["Test sound"]) == (True, "8")
    assert any(
        len(sets) > 1 for sets in sets_by_photograph(tmp_path / "runs" / "default-general-0.csv")
    )
    assert "or more, from other photographs" in capsys.readouterr().err
    assert run("evaluate", images / "UW", "-o", tmp_path) == 1
    assert "needs sub-folders of cracked and of uncracked images" in capsys.readouterr().err
