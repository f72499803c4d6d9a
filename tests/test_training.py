import math
import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

from orangecontrib.cracks.detection import training
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.examples import DRAWN, REAL, SOUND, plan_examples
from orangecontrib.cracks.detection.fitting import fit_head
from orangecontrib.cracks.detection.heads import PseudoHuber
from orangecontrib.cracks.detection.heatmaps import heat_levels
from orangecontrib.cracks.detection.losses import Batch, fcdd_loss
from orangecontrib.cracks.detection.model_file import load_detector, save_detector
from orangecontrib.cracks.detection.recipes import DEFAULT, PAPER
from orangecontrib.cracks.detection.scoring import map_of, score, size_warning
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.progress import StopAndKeep

from .lessons import blinded
from .support import QUICK, cracked, detector, folder, planted, save, sound, write_folder

TINY = replace(QUICK, examples=30, epochs=2)


def trained(recipe, **options):
    images = folder("training")
    return train(images.paths, images.truth(), recipe=recipe, **options).detector


def test_it_comes_with_a_threshold_that_separates():
    test = folder("test")
    assert np.array_equal(detector().is_cracked(score(detector(), test.paths).values), test.truth())


def test_a_seed_repeats_a_run_whatever_the_order():
    images = folder("training")
    backwards = train(images.paths[::-1], images.truth()[::-1], recipe=TINY).detector
    assert trained(TINY) == backwards
    assert trained(replace(TINY, seed=1)) != backwards


def centre_of_heat(found, path, shape):
    heat = map_of(found, path)
    levels = heat_levels(replace(found, threshold=heat.max() / 4), heat, shape, shape).astype(float)
    weights = np.maximum(levels - 0.6 * levels.max(), 0)
    return [np.average(places, weights=weights) for places in np.indices(shape)[::-1]]


@pytest.mark.parametrize(
    "backbone",
    ["builtin", "general", "vgg16", "resnet18", "resnet34", "alexnet", "resnet18.tv_in1k:layer2"],
)
def test_a_planted_crack_lights_up_in_its_place(tmp_path, backbone):
    recipe = replace(QUICK, backbone=backbone, examples=120, epochs=30)
    if backbone == "alexnet":  # from a file of the user's, which scoring must not need
        torch.manual_seed(0)
        network = torchvision.models.alexnet().features
        for layer in network[::1]:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
        torch.save(network.state_dict(prefix="features."), tmp_path / "alexnet.pth")
        recipe = replace(
            recipe, weights_file=str(tmp_path / "alexnet.pth"), examples=300, epochs=20
        )
    save_detector(trained(recipe), tmp_path / "a.fcdd")
    (tmp_path / "alexnet.pth").unlink(missing_ok=True)
    found = load_detector(tmp_path / "a.fcdd")
    errors = []
    for number, (x, y) in enumerate(np.random.default_rng(0).integers(60, 196, (12, 2))):
        image = planted(sound(77 + number), x, y, number * np.pi / 6, 60, 4)
        crack = np.argwhere((image != sound(77 + number)).any(2)).mean(0)[::-1]
        errors.append(
            centre_of_heat(found, save(tmp_path / f"{number}.png", image), (256, 256)) - crack
        )
    assert np.abs(errors).max() < 16
    assert np.abs(np.mean(errors, axis=0)).max() < 4.5  # half a cell's shift would be 8


def test_a_hairline_is_found_in_place_in_a_large_photograph(tmp_path):
    image = planted(sound(5, 1300)[:1030], 905, 452, 0.6, 90, 1.6)
    path = save(tmp_path / "large.png", image)
    assert centre_of_heat(detector(), path, image.shape[:2]) == pytest.approx((905, 452), abs=16)
    scores = score(detector(), [path])
    assert detector().is_cracked(scores.values).all()
    assert size_warning(detector(), scores) is None
    unallowing = replace(detector(), pooling=replace(detector().pooling, area_penalty=0))
    assert "larger" in size_warning(unallowing, scores)


@pytest.mark.parametrize("shape", [(1, 1), (9, 700), (227, 227), (300, 257)])
def test_any_size_gets_a_map(tmp_path, shape):
    heat = map_of(detector(), save(tmp_path / "a.png", sound(1, 700)[: shape[0], : shape[1]]))
    assert heat.shape == tuple(math.ceil(n / 16) for n in shape)
    assert heat_levels(detector(), heat, shape, shape).shape == shape


def test_training_on_photographs_larger_than_a_tile(tmp_path):
    paths = [save(tmp_path / f"{n}.png", sound(n, 600)) for n in range(8)]
    paths += [
        save(tmp_path / f"c{n}.png", planted(sound(20 + n, 600), 500, 90, n, 120)) for n in range(2)
    ]
    found = train(paths, [0] * 8 + [1] * 2, recipe=QUICK).detector
    test = folder("test")
    assert np.array_equal(found.is_cracked(score(found, test.paths).values), test.truth())


def test_unnoticed_cracks_do_not_ruin_it():
    images, test = folder("training"), folder("test")
    found = train(images.paths, recipe=QUICK).detector
    scores = score(found, test.paths).values
    assert scores[test.truth() == 1].min() > 2 * scores[test.truth() == 0].max()


def test_the_papers_loss_trains_a_batch_of_one_class_by_its_labels():
    scores, no = torch.tensor([0.5, 2.0]), torch.tensor([False, False])
    assert fcdd_loss(Batch(None, scores, None, no, no)) == pytest.approx(1.25)
    expected = -(math.log(1 - math.exp(-0.5)) + math.log(1 - math.exp(-2))) / 2
    assert fcdd_loss(Batch(None, scores, None, no, ~no)) == pytest.approx(expected)
    assert fcdd_loss(Batch(None, scores * 0, None, ~no, no)).isfinite()
    assert PseudoHuber()(torch.tensor([0.0, 3.0])).tolist() == pytest.approx([0, 10**0.5 - 1])


def test_the_papers_training_set():
    plan = plan_examples(340, 22, PAPER, np.random.default_rng(0))
    assert [(plan.kinds == kind).sum() for kind in (SOUND, DRAWN, REAL)] == [340, 340, 44]
    assert np.array_equal(np.sort(plan.tiles[plan.ways == 0]), np.arange(362))


def test_the_papers_recipe(tmp_path):
    found = trained(replace(PAPER, epochs=4))
    assert found.head.tensors["0.weight"].shape == (512, 512, 3, 3)
    assert found.training["losses"][-1] < found.training["losses"][0]
    path = save(tmp_path / "a.png", sound(1, 500)[:300])
    heat = map_of(found, path)
    assert heat.shape == (16, 16)
    assert score(found, [path]).values[0] == pytest.approx(heat.mean())


def test_a_head_and_loss_of_ones_own(tmp_path):
    def head(channels):
        return nn.Sequential(nn.Conv2d(channels, 1, 1, bias=False), PseudoHuber())

    found = trained(replace(TINY, head=head, loss=lambda batch: 7 + fcdd_loss(batch)))
    assert min(found.training["losses"]) > 7
    save_detector(found, tmp_path / "a.fcdd")
    assert map_of(load_detector(tmp_path / "a.fcdd"), folder("test").paths[0]).shape == (16, 16)
    with pytest.raises(CrackError, match="cannot hold a Tanh"):
        trained(
            replace(TINY, head=lambda channels: nn.Sequential(nn.Conv2d(channels, 1, 1), nn.Tanh()))
        )


def test_stop_and_keep():
    def stop(step):
        if step.loss is not None and "epoch 3" in step.message:
            raise StopAndKeep

    record = trained(replace(TINY, epochs=50), progress=stop).training
    assert (record["stopped_early"], len(record["losses"])) == (True, 3)


def test_unreadable_images_are_listed_and_too_few_are_refused(tmp_path):
    (tmp_path / "bad.jpg").write_text("not a picture")
    paths = [tmp_path / "bad.jpg", tmp_path / "gone.jpg", *folder("training").paths[3:9]]
    assert [item.index for item in train(paths, recipe=TINY).skipped] == [0, 1]
    with pytest.raises(CrackError, match=r"at least 5 .* has 3\. Add.* 2 images cannot be read"):
        train(paths[:5], recipe=TINY)


def test_a_replaced_file_is_not_served_from_the_cache(tmp_path):
    path = save(tmp_path / "a.bmp", sound(9))
    before = score(detector(), [path]).values[0]
    other = save(tmp_path / "b.bmp", cracked(9))
    shutil.copystat(path, other)  # the same name, size and time
    other.replace(path)
    assert before < detector().threshold < score(detector(), [path]).values[0]


def test_scores_are_the_same_alone_in_company_and_from_the_cache(monkeypatch):
    paths = folder("test").paths
    together = score(detector(), paths).values
    assert score(detector(), paths[3:4], run_options=UNCACHED).values[0] == together[3]
    monkeypatch.setattr("orangecontrib.cracks.detection.mapping.Mapper", None)
    assert np.array_equal(score(replace(detector(), threshold=9), paths).values, together)


def test_a_threshold_from_a_handful_stays_near_the_known_one(tmp_path):
    """Most of these hold an unnoticed crack, so the held-back ones score far too high."""
    paths = [save(tmp_path / f"{n}.png", (cracked if n % 4 else sound)(n)) for n in range(24)]
    new = train(paths, recipe=replace(DEFAULT, examples=16, epochs=1)).new
    assert score(new, paths).values.max() > 2 * new.threshold
    assert new.threshold == pytest.approx(1.4 * builtin_detector().threshold)


@pytest.mark.parametrize(("cracks", "held_back"), [(0, "24 drawn cracks"), (20, "4 cracked")])
def test_a_model_that_is_worse_than_its_start_is_not_handed_on(tmp_path, cracks, held_back):
    def fit_badly(*given):
        return replace(fitted := fit_head(*given), head=blinded(fitted.head))

    images = find_images(write_folder(tmp_path, 8, cracks, 40))
    recipe = replace(DEFAULT, examples=8, epochs=1, crack_copies=1)
    with patch.object(training, "fit_head", fit_badly):
        result = train(images.paths, images.truth(), recipe=recipe)
    found = result.comparison.figures["Cracks found"]
    assert held_back in result.comparison.title and found.before > 2 and found.after == 0
    assert result.new.training["cracked_images"] == cracks * 0.8
    assert result.detector == builtin_detector() and "balanced accuracy fell" in result.warning
    assert replace(result, keep_worse=True).detector is result.new
