import pickle
import shutil

import numpy as np
import pytest
import timm
import torch
import torchvision
from Orange.classification import LogisticRegressionLearner
from safetensors.torch import load_file, save_file

from orangecontrib.cracks.adapters.embeddings import embedded_table
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.detection.seen import has_seen
from orangecontrib.cracks.errors import WeightsUnavailable
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.embedding import embed, embedder_for
from orangecontrib.cracks.exploration.neighbours import unit_rows
from orangecontrib.cracks.exploration.profiles import separation
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import read_image, resize
from orangecontrib.cracks.imaging.splits import balanced_sample
from orangecontrib.cracks.networks.catalog import WEIGHTS
from orangecontrib.cracks.networks.weights import fetch
from orangecontrib.cracks.synthetic.lookalikes import shadow, stain

from .canvas import imported
from .support import DATA, cracked, detector, folder, needs_data, planted, save, sound, write_folder


@pytest.mark.parametrize(
    ("network", "weights", "size"),
    [("inception-v3", "inception_v3.tv_in1k", 2048), ("vgg16", "vgg16.tv_in1k", 4096)],
)
def test_embeddings_are_timms_on_the_whole_image(tmp_path, network, weights, size):
    path = save(tmp_path / "wide.png", np.hstack([cracked(1), sound(2)]))
    plain = timm.create_model(weights).eval()
    plain.load_state_dict(load_file(fetch(WEIGHTS[weights])))
    config = plain.pretrained_cfg
    pixels = (resize(read_image(path), *config["input_size"][1:]) / 255 - config["mean"]) / config[
        "std"
    ]
    with torch.no_grad():
        features = plain.forward_features(torch.tensor(pixels).float().permute(2, 0, 1)[None])
        expected = plain.forward_head(features, pre_logits=True).numpy()
    found = embed(embedder_for(network), [path]).vectors
    assert found.shape == (1, size)
    assert (unit_rows(found) * unit_rows(expected)).sum() > 0.99


def test_vgg19_from_a_local_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("ORANGE_CRACKS_DATA", str(tmp_path))
    paths = folder("test").paths[:1]
    with pytest.raises(WeightsUnavailable, match="VGG-19"):
        embed(embedder_for("vgg19"), paths)
    torch.manual_seed(0)
    plain = torchvision.models.vgg19().eval()
    save_file(plain.state_dict(), tmp_path / "vgg19.safetensors")
    embedder = embedder_for("vgg19", weights_file=tmp_path / "vgg19.safetensors")
    pixels = (
        resize(read_image(paths[0]), 224, 224) / 255 - embedder.backbone.mean
    ) / embedder.backbone.std
    plain.classifier = plain.classifier[:5]
    expected = plain(torch.tensor(pixels).float().permute(2, 0, 1)[None]).detach().numpy()
    assert (unit_rows(embed(embedder, paths).vectors) * unit_rows(expected)).sum() > 0.99
    (tmp_path / "vgg19.safetensors").unlink()


def test_the_crack_decides_and_not_the_stain(tmp_path):
    pictures = []
    for number in range(16):
        mark, rng = (shadow, stain)[number % 2], np.random.default_rng(number)
        marked = mark(mark(sound(number), rng), rng)
        pictures.append(planted(marked, 128, 128, number, 300, 2) if number < 8 else marked)
    paths = [save(tmp_path / f"{number}.png", picture) for number, picture in enumerate(pictures)]
    clusters = ward(embed(embedder_for(), paths).vectors).cut(Cut(2))
    assert clusters.tolist() in ([0] * 8 + [1] * 8, [1] * 8 + [0] * 8)


def test_an_embedding_depends_on_its_image_alone_and_carries_the_score():
    embedder, paths = embedder_for(focus=detector()), folder("test").paths
    together = embed(embedder, paths)
    assert np.array_equal(
        embed(embedder, paths[4:5], run_options=UNCACHED).vectors[0], together.vectors[4]
    )
    assert np.array_equal(together.scores, score(detector(), paths).values)


def test_a_classifier_on_embeddings_handles_raw_new_images(tmp_path):
    data, _ = embedded_table(embedder_for(focus=detector()), imported(folder("calibration").root))
    model = pickle.loads(pickle.dumps(LogisticRegressionLearner()(data)))
    swapped = imported(write_folder(tmp_path, 3, 3, 70, names=("cracked", "uncracked")))
    assert (model(swapped) != swapped.Y).all()
    shutil.rmtree(tmp_path / "cracked")
    with pytest.raises(ValueError, match="3 images cannot be read"):
        model(swapped)


@needs_data
def test_crack_focused_on_real_walls_that_it_has_not_seen():
    images, embedder = find_images(DATA / "sdnet2018" / "wall"), embedder_for()
    rows = balanced_sample(images.truth(), 1800)
    found = embed(embedder, images.subset(rows).paths)
    unseen = ~has_seen(embedder.focus, images.subset(rows).paths, found.hashes)
    assert 200 < sum(unseen) < 500
    figures = separation(
        ward(found.vectors[unseen]).cut(Cut()), images.truth()[rows][unseen]
    ).figures()
    # The figures of so few tiles' clusters move by 0.02 between bf16 and fp32.
    assert figures["Cross-validated"]["Accuracy"] > 0.85
    assert figures["Cross-validated"]["AUC"] > 0.86
