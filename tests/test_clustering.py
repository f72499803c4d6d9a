import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.clustering import hierarchical
from Orange.data import Table
from Orange.distance import Cosine, Euclidean
from sklearn import metrics

from orangecontrib.cracks.exploration import clustering
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.notes import blank_note, match_notes
from orangecontrib.cracks.exploration.profiles import separation


def same(a, b):
    return metrics.rand_score(a, b) == 1


@given(
    st.integers(0, 10**6),
    st.integers(3, 60),
    st.integers(1, 20),
    st.sampled_from(["cosine", "euclidean"]),
)
def test_the_result_is_oranges(seed, count, top, distance):
    vectors = np.random.default_rng(seed).random((count, 6))
    if distance == "cosine":
        vectors[0, 0] = np.nan
    matrix = {"cosine": Cosine, "euclidean": Euclidean}[distance](Table.from_numpy(None, vectors))
    root = hierarchical.dist_matrix_clustering(matrix, linkage="ward")
    expected = np.empty(count)
    for number, cluster in enumerate(hierarchical.top_clusters(root, top)):
        expected[[leaf.value.index for leaf in hierarchical.leaves(cluster)]] = number
    tree = ward(vectors, distance)
    assert same(tree.cut(Cut(top)), expected)
    heights = [node.value.height for node in hierarchical.preorder(root) if not node.is_leaf]
    np.testing.assert_allclose(tree.heights, sorted(heights), atol=1e-9)
    assert tree.cut(Cut(height=30)).max() == sum(h > 0.3 * max(heights) for h in heights)


def test_a_sample_stands_in_for_too_many_rows(monkeypatch):
    monkeypatch.setattr(clustering, "EXACT_LIMIT", 700)
    monkeypatch.setattr(clustering, "SAMPLE", 600)
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=2000)
    tree = ward(np.eye(8)[truth] + rng.normal(0, 0.08, (2000, 8)))
    assert not tree.exact
    assert same(tree.cut(Cut(5)), truth)


@pytest.mark.parametrize(
    ("vectors", "expected"),
    [([[1, 2]], [0]), ([[1, 0], [np.nan, np.nan], [0, 1]], [0, -1, 1]), ([[0, 0], [1, 1]], [0, 1])],
)
def test_a_handful_of_odd_rows(vectors, expected):
    assert ward(np.array(vectors, float)).cut(Cut()).tolist() == expected


def test_identical_rows():
    assert ward(np.ones((30, 4))).cut(Cut(1)).tolist() == [0] * 30


def test_the_papers_figures_are_scikit_learns():
    rng = np.random.default_rng(0)
    clusters = rng.integers(6, size=300)
    truth = (rng.random(300) < clusters / 6).astype(float)
    shares = np.array([truth[clusters == cluster].mean() for cluster in clusters])
    figures = separation(clusters, truth).figures()["In-sample"]
    weighted = metrics.precision_recall_fscore_support(truth, shares > 0.5, average="weighted")[:3]
    assert figures["AUC"] == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert [figures[f"Weighted {name}"] for name in ("precision", "recall", "F1")] == pytest.approx(
        weighted
    )


def test_cross_validation_sees_through_meaningless_clusters():
    truth = np.random.default_rng(0).integers(2, size=600).astype(float)
    own, validated = separation(np.arange(600) // 2, truth).figures().values()
    assert own["AUC"] > 0.8
    assert validated["AUC"] == pytest.approx(0.5, abs=0.08)


def test_cross_validation_keeps_photographs_together():
    clusters = np.arange(400) // 10
    found = separation(clusters, clusters % 2.0, [str(cluster) for cluster in clusters])
    assert found.figures()["Cross-validated"]["AUC"] == 0.5


def test_a_note_follows_its_images_and_never_spreads():
    names, clusters = [f"{n}.jpg" for n in range(300)], np.arange(300) // 100
    note = blank_note(names, np.arange(100))
    assert match_notes([note], names, 2 - clusters) == {2: note}
    assert match_notes([note], names, clusters // 2) == {}
    assert match_notes([note], names, np.arange(300) % 3) == {}
