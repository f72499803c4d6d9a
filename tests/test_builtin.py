import subprocess
import sys
from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.datasets import UNCRACKED, Images
from orangecontrib.cracks.detection import builtin
from orangecontrib.cracks.detection.builtin import EDITION, builtin_detector
from orangecontrib.cracks.detection.detector import Pooling
from orangecontrib.cracks.detection.metrics import evidence_for_testing
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.detection.seen import has_seen
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.networks.devices import PLAIN_CPU
from orangecontrib.cracks.networks.probing import best_device
from orangecontrib.cracks.synthetic.strokes import blur, shade, stroke
from training.builtin import marks, site_marks, surroundings
from training.builtin.examples import OUTLINED_SHARES, Examples, Guide
from training.builtin.outlines import outlined
from training.builtin.tiles import PHOTOGRAPHS

from .support import DATA, ROOT, cracked, folder, needs_data, offline, rows, run, save, sound

NO_SOCKETS = """
import sys
def refuse(event, _arguments):
    assert event not in ("socket.connect", "socket.sendto", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
from orangecontrib.cracks.cli import main
images, out = sys.argv[1:]
for word in ("detect", "inspect", "cluster"):
    assert main([word, images, "-o", out]) == 0
assert main(["train", images, "-o", out + "/a.fcdd", "--epochs", "1"]) == 0
"""


def test_it_works_with_empty_caches_and_opens_no_connection(tmp_path):
    command = [sys.executable, "-c", NO_SOCKETS, folder("test").root, tmp_path / "out"]
    subprocess.run(command, check=True, env=offline(tmp_path))
    results = rows(tmp_path / "out" / "results.csv")
    assert [row["prediction"] for row in results] == folder("test").subfolders
    assert not (tmp_path / "DATA").exists()


def test_it_is_small():
    sizes = [path.stat().st_size for path in (ROOT / "orangecontrib").rglob("*.fcdd")]
    assert len(sizes) == EDITION + 2 and sum(sizes) < 25e6


def test_saved_models_do_not_depend_on_the_shipped_weights(tmp_path, monkeypatch):
    assert run("calibrate", "builtin", folder("calibration").root, "-o", tmp_path / "a.fcdd") == 0
    expected = score(builtin_detector(), folder("test").paths).values
    monkeypatch.setattr(builtin, "files", lambda _: tmp_path)  # a version that ships none
    monkeypatch.setattr("orangecontrib.cracks.networks.frozen._kept", OrderedDict())
    builtin._edition.cache_clear()
    with pytest.raises(FileNotFoundError):
        builtin_detector()
    saved = load_detector(tmp_path / "a.fcdd")
    assert np.array_equal(score(saved, folder("test").paths, run_options=UNCACHED).values, expected)


def test_look_alikes_and_surroundings_are_not_cracks(tmp_path):
    rng = np.random.default_rng(5)
    pictures = [mark(sound(n), rng)[0] for n in range(4) for mark in marks.MARKS + site_marks.MARKS]
    pictures += [scene(rng) for _ in range(4) for scene in surroundings.SCENES]
    paths = [save(tmp_path / f"{n}.png", picture) for n, picture in enumerate(pictures)]
    assert builtin_detector().is_cracked(score(builtin_detector(), paths).values).mean() < 0.06


def test_other_tiles_of_its_photographs_count_as_seen():
    found = replace(builtin_detector(), trained_on=frozenset({"known"}))
    others = ["W/7069-200.jpg", "P/005-3.jpg", "W/7094-1.jpg", "P/002-3.jpg", "mine.jpg"]
    assert has_seen(found, others, ["x"] * 5).tolist() == [1, 0, 0, 0, 0]
    assert has_seen(found, [*others, "P/008-1.jpg"], [*"xxxxx", "known"]).tolist() == [
        1,
        1,
        0,
        0,
        0,
        1,
    ]
    assert found.source_photographs == PHOTOGRAPHS["training"] | PHOTOGRAPHS["validation"]
    assert sum(map(len, PHOTOGRAPHS.values())) == len(frozenset.union(*PHOTOGRAPHS.values()))


def test_adapting_it_learns_a_look_alike_and_inherits_what_it_has_seen(tmp_path):
    def scribed(seed):
        x = np.arange(-20, 280, 0.5)
        zigzag = 60 + seed * 3 + np.abs(x % 16 - 8) + np.abs(x % 50 - 25)
        cover = stroke((256, 256), np.column_stack([x, zigzag]), np.full(len(x), 2.0))
        return save(tmp_path / f"{seed}.png", shade(sound(seed), -0.7 * blur(cover, 0.6)))

    paths, test = list(map(scribed, range(20))), [scribed(31), save(tmp_path / "c.png", cracked(3))]
    adapted = train(paths, recipe=replace(DEFAULT, examples=200)).detector
    before, after = (score(d, test).values / d.threshold for d in (builtin_detector(), adapted))
    assert before[0] > 2 and after[0] < before[0] / 2 and after[1] > 3
    assert adapted.decoder is builtin_detector().decoder
    assert adapted.trained_on > builtin_detector().trained_on
    assert adapted.source_photographs == builtin_detector().source_photographs


def test_a_score_allows_for_area():
    pooling, heat = Pooling("hottest", 8, area_penalty=0.25), np.zeros((16, 16 * 250), np.float32)
    heat[0, :8] = 3
    assert (pooling(heat[:, :16]), pooling(heat[:8, :8])) == (3, 3)
    assert pooling(heat) == pytest.approx(3 / (1 + 0.25 * np.log(250)))


def loosely(image, without):
    return ndimage.binary_dilation(image[..., 1] < 0.8 * without[..., 1], iterations=4)


def test_a_loose_outline_teaches_the_width_of_its_dark_part():
    outline, nowhere = loosely(cracked(2), sound(2)), np.zeros((256, 256), bool)
    sure, _, centre = (outlined(cracked(2), outline, False, nowhere).planes > 0).sum((0, 1))
    assert outline.sum() / centre > 10
    assert sure / centre == pytest.approx(3.5, abs=1)


def test_a_training_batch_depends_only_on_its_step(monkeypatch):
    class Tiles(list):
        cracked = np.arange(4) >= 2

    monkeypatch.setattr("training.builtin.examples.BANK", 4)
    tiles, maps = Tiles([sound(0), sound(1), cracked(2), cracked(3)]), np.ones((4, 16, 16), "f4")
    wall = outlined(cracked(2), loosely(cracked(2), sound(2)), False, np.zeros((256, 256), bool))
    uncracked = dict.fromkeys(UNCRACKED, tiles[:2])
    examples = Examples(tiles, {name: [wall] for name in OUTLINED_SHARES}, uncracked, 0)
    examples.follow(
        Guide(np.r_[0.1, 0.1, 0.95, 0.95], maps, {}, dict.fromkeys(UNCRACKED, maps[:2]))
    )
    first, other, again = examples[4], examples[5], examples[4]
    assert np.array_equal(first.image, again.image) and not np.array_equal(first.image, other.image)


@needs_data
def test_on_photographs_that_it_has_not_seen():
    for surface, least in (("deck", 0.89), ("wall", 0.93), ("pavement", 0.92)):
        images = Images(DATA, surface)
        paths, truth = images.paths[images.test], images.truth[images.test]
        labelled = evidence_for_testing(builtin_detector(), score(builtin_detector(), paths), truth)
        assert (labelled.seen, labelled.auc > least) == (0, True)


@needs_data
def test_on_another_camera():
    images, found = find_images(DATA / "metu"), builtin_detector()
    assert (found.is_cracked(score(found, images.paths).values) == images.truth()).mean() > 0.97


@needs_data
def test_its_decisions_are_the_same_without_bf16(monkeypatch):
    if best_device() == PLAIN_CPU:
        pytest.skip("this computer has nothing faster than fp32")
    paths, found = find_images(DATA / "metu").paths[::2], builtin_detector()
    called = found.is_cracked(score(found, paths).values)
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
    assert (found.is_cracked(score(found, paths).values) == called).mean() >= 0.995
