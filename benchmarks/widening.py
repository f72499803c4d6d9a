"""Gradišar and Dolenc's Figure 10: do the cracks of a cluster widen along an axis of its map?"""

import numpy as np
from clustering import embedder_of, sample
from datasets import SURFACES, Images, parser
from openTSNE import TSNE
from sklearn.decomposition import PCA

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.embedding import CRACK_FOCUSED, embed
from orangecontrib.cracks.exploration.trends import rank_correlation
from orangecontrib.cracks.reporting.sheets import image_columns
from orangecontrib.cracks.survey.assessment import Photograph
from orangecontrib.cracks.survey.inspection import inspect

PERPLEXITY = 100


def most_cracked(clusters, truth):
    """The rows of the most cracked clusters, until they are enough for the perplexity."""
    sizes = np.bincount(clusters)
    order = np.argsort(-np.bincount(clusters, truth) / sizes)
    last = np.searchsorted(np.cumsum(sizes[order]), 3 * PERPLEXITY + 1)
    return np.flatnonzero(np.isin(clusters, order[: last + 1]))


def widths_of(paths):
    """Of each image's widest crack, in pixels; NaN where none was measured."""
    found = inspect(builtin_detector(), [Photograph(path, path) for path in paths])
    column = next(column for column in image_columns("mm") if column.name == "max_width_px")
    widths = np.full(len(paths), np.nan)
    for row, photo in found.assessed.items():
        widths[row] = column.value(photo) or np.nan
    return widths


def main():
    data = parser(__doc__).parse_args().data
    for surface in SURFACES:
        images = Images(data, surface)
        for network in ("inception-v3", CRACK_FOCUSED):
            rows = sample(images, network)
            vectors = embed(embedder_of(network, images), images.paths[rows]).vectors
            chosen = most_cracked(ward(vectors).cut(Cut(20)), images.truth[rows])
            plane = PCA(2, random_state=0).fit_transform(vectors[chosen])
            places = TSNE(perplexity=PERPLEXITY, random_state=0).fit(plane)
            widths = widths_of(images.paths[rows][chosen].tolist())
            trends = [rank_correlation(axis, widths) for axis in np.asarray(places).T]
            cells = [
                surface,
                network,
                f"{len(chosen)}, {images.truth[rows][chosen].mean():.0%} cracked",
                np.isfinite(widths).sum(),
                *("{:.2f} ({:.2f} to {:.2f})".format(*trend) for trend in trends),
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
