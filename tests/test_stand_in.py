"""Figures on SDNET2018 count all the images, since a network that has not met them steps in."""

import shutil
from collections import OrderedDict
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from orangecontrib.cracks.adapters.embeddings import focus_of
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.detection.builtin import EDITIONS, builtin_detector, edition_of
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.recipes import DEFAULT, RECIPES
from orangecontrib.cracks.detection.seen import has_seen
from orangecontrib.cracks.detection.stand_in import stand_in_recipe
from orangecontrib.cracks.exploration.embedding import stand_in_focus
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import hashes_of
from orangecontrib.cracks.networks import frozen, weights
from orangecontrib.cracks.progress import silent
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer

from .canvas import CrackWidgetTest, messages, table
from .hub import serving
from .support import DATA, cracked, folder, needs_data, run, save, scratch, sound

QUICK = {"default": replace(DEFAULT, examples=16)}


def named_as_sdnet(root, photographs=(7001, 7002, 7005, 7007)):
    """Generated tiles under the names of photographs that the built-in network was trained on."""
    for photograph in photographs:
        save(root / "cracked" / f"{photograph}-9.jpg", cracked(photograph))
        for tile in range(1, 4):
            save(root / "uncracked" / f"{photograph}-{tile}.jpg", sound(photograph * 4 + tile))
    return find_images(root)


def test_only_the_built_in_backbone_gives_way_and_only_for_images_that_it_met(tmp_path):
    met = named_as_sdnet(tmp_path / "met").paths
    for edition in EDITIONS:
        recipe = replace(DEFAULT, backbone=f"builtin-{edition}")
        assert stand_in_recipe(recipe, met).backbone == "general"
    for recipe in (replace(DEFAULT, stand_in=None), replace(DEFAULT, backbone="resnet18")):
        assert stand_in_recipe(recipe, met) is None
    new = named_as_sdnet(tmp_path / "new", (7008, 7016)).paths
    for paths in (new, folder("test").paths, [tmp_path / "missing.jpg"], []):
        assert stand_in_recipe(DEFAULT, paths) is None
        assert stand_in_focus(builtin_detector(), paths) is None


def test_commands_say_which_network_they_took(tmp_path, capsys):
    root, model = named_as_sdnet(tmp_path / "training").root, tmp_path / "a.fcdd"
    test = tmp_path / "test"
    for number, name in enumerate(("cracked/7010-1", "uncracked/7013-1", "uncracked/7017-1")):
        save(test / f"{name}.jpg", sound(number) if number else cracked(number))
    with patch.dict(RECIPES, QUICK):
        assert run("train", root, "-o", model) == 0
        assert "backbone is general" in capsys.readouterr().out
        assert run("detect", test, "-o", tmp_path / "out", "--model", model) == 0
        assert "On 3 labelled images" in capsys.readouterr().out
        assert run("train", root, "-o", model, "--backbone", "builtin") == 0
    assert load_detector(model).backbone == builtin_detector().backbone
    assert run("cluster", root, "-o", tmp_path / "out", "--clusters", 2) == 0
    said = capsys.readouterr().out
    assert "ConvNeXt-T" in said and "AUC" in said and "left out" not in said
    assert run("cluster", root, "-o", tmp_path / "out", "--model", "builtin") == 0
    assert "16 of 16 images left out" in capsys.readouterr().out


@needs_data
def test_the_stand_in_has_met_no_tile_and_is_found_for_renamed_ones(tmp_path):
    paths = find_images(DATA / "sdnet2018").paths
    for number, path in enumerate(paths[::400]):
        shutil.copy(path, tmp_path / f"tile {number}.jpg")
    focus = stand_in_focus(builtin_detector(), find_images(tmp_path).paths)
    assert not has_seen(focus, paths, list(hashes_of(paths, silent))).any()


@needs_data
@pytest.mark.parametrize("size", [20, 360, 4000])
def test_any_sample_of_sdnet_gets_it(size):
    for surface in ("deck", "wall", "pavement/uncracked"):
        paths = np.random.default_rng(size).permutation(
            find_images(DATA / "sdnet2018" / surface).paths
        )
        assert stand_in_recipe(DEFAULT, paths[:size]).backbone == "general"


class TestWidgets(CrackWidgetTest):
    def setUp(self):
        self.data = folder_table(named_as_sdnet(scratch()))
        self.enterContext(patch.dict(RECIPES, QUICK))

    def test_the_trainer_says_so_and_can_be_overruled(self):
        self.widget = widget = self.create_widget(OWFCDDTrainer)
        self.give(data=self.data)
        assert self.output("model").detector.backbone.name == "general"
        assert "has not seen these images" in messages(widget.Information)
        assert "builtin" not in self.report()
        widget.controls.stand_in.click()
        assert self.output("model").detector.backbone == builtin_detector().backbone
        assert self.output("learner").recipe.stand_in is None
        assert not widget.stand_in_box.box.isHidden() and not messages(widget.Information)
        widget.controls.stand_in.click()
        self.give(data=table("training"))
        assert self.output("model").detector.backbone == builtin_detector().backbone
        assert widget.stand_in_box.box.isHidden() and not messages(widget.Information)

    def test_clusters_are_judged_on_every_image(self):
        self.widget = self.create_widget(OWCrackEmbedder)
        profiler = self.create_widget(OWClusterProfiler)
        self.give(images=self.data)
        self.give(profiler, data=self.output("embeddings"))
        assert len(profiler.found.separation.rows) == len(self.data)
        self.widget.controls.stand_in.click()
        self.give(profiler, data=self.output("embeddings"))
        assert "16 of 16 images left out" in messages(profiler.Warning)

    def test_the_question_about_the_download_comes_with_its_reason(self):
        self.enterContext(serving(b"", scratch()))
        self.enterContext(patch.dict("os.environ", ORANGE_CRACKS_CACHE=str(scratch())))
        self.enterContext(patch.object(weights, "_asking", True))
        self.enterContext(patch.object(frozen, "_kept", OrderedDict()))
        self.widget = self.create_widget(OWCrackEmbedder)
        self.give(images=self.data)
        assert "ConvNeXt-T" in self.widget.download_bar.text.text()
        assert not self.widget.stand_in_box.box.isHidden()

    def test_saved_workflows_stay_on_the_network_that_their_marks_rest_on(self):
        trainer = self.create_widget(OWFCDDTrainer, {"__version__": 1, "edition": 2})
        embedder = self.create_widget(OWCrackEmbedder, {"__version__": 2, "edition": 2})
        self.give(trainer, data=self.data)
        self.give(embedder, images=self.data)
        assert edition_of(self.output("model", trainer).detector.backbone) == 2
        assert focus_of(self.output("embeddings", embedder).domain) == builtin_detector(2)

    def test_the_built_in_detector_warns_of_what_it_leaves_out(self):
        self.widget = self.create_widget(OWCrackDetector)
        self.give(data=self.data)
        assert "16 of 16 images left out" in messages(self.widget.Warning)
        assert "Left out of the test: 16" in self.widget.summary.text()
