import shutil

import numpy as np

from orangecontrib.cracks.exploration.audit import audit
from orangecontrib.cracks.exploration.duplicates import find_duplicates
from orangecontrib.cracks.exploration.embedding import embed, embedder_for
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import read_image, resize
from orangecontrib.cracks.synthetic.samples import WRONG_LABELS, sample_folder

from .support import DATA, needs_data, save, varied


def copies_of(image, home):
    return [
        save(home / "again.jpg", image, quality=60),
        save(home / "small.png", resize(image, 150, 150)),
        save(home / "turned.png", np.rot90(image)),
        save(home / "mirrored and darker.png", (image[:, ::-1] * 0.8).astype(np.uint8)),
    ]


def test_copies_are_found_and_plain_tiles_are_not_copies(tmp_path):
    pictures = varied(40, 0) + [np.full((64, 64, 3), grey, np.uint8) for grey in (0, 200)]
    paths = [save(tmp_path / f"{number}.png", picture) for number, picture in enumerate(pictures)]
    paths += [
        *copies_of(pictures[0], tmp_path),
        shutil.copy(paths[1], tmp_path / "same.png"),
        "gone",
    ]
    found = find_duplicates(paths)
    groups = [
        np.flatnonzero(found.groups == group).tolist() for group in range(found.groups.max() + 1)
    ]
    assert sorted(groups) == [[0, 42, 43, 44, 45], [1, 46]]
    assert [item.index for item in found.skipped] == [47]


@needs_data
def test_copies_among_real_tiles(tmp_path):
    paths = find_images(DATA / "sdnet2018" / "wall").paths[::4]
    originals = range(0, 900, 90)
    copies = [
        path for n in originals for path in copies_of(read_image(paths[n]), tmp_path / str(n))
    ]
    groups = find_duplicates(paths + copies).groups
    assert np.flatnonzero(groups[: len(paths)] >= 0).tolist() == list(originals)
    assert np.mean(groups[len(paths) :] == groups[np.repeat(originals, 4)]) >= 0.95


def test_the_samples_wrong_labels_come_first():
    images = find_images(sample_folder())
    vectors = embed(embedder_for(), images.paths).vectors
    found = audit(images.paths, vectors, images.truth())
    first = {images.names[row].split("/")[-1].removesuffix(".jpg") for row in found.ranked[:8]}
    assert first >= set(WRONG_LABELS)


def test_copies_do_not_vouch_for_each_other(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(80) % 2.0
    vectors = np.eye(30)[truth.astype(int)] + rng.normal(0, 0.1, (80, 30))
    paths = [
        save(tmp_path / f"{n}.png", rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
        for n in range(80)
    ]
    rows = np.r_[np.arange(80), [0] * 8]
    labels = np.r_[1, truth[1:], [1] * 7, 0]
    found = audit([paths[row] for row in rows], vectors[rows], labels)
    assert set(found.ranked[:8]) == {0, *range(80, 87)}
    assert np.array_equal(found.conflicting, rows == 0)
    assert not set(found.neighbours[0]) & set(range(80, 88))
