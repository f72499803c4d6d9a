"""Gradišar and Dolenc's Tables 1 and 2, on the largest balanced samples, beside their rows."""

import numpy as np
from datasets import SURFACES, Images, parser

from orangecontrib.cracks.detection.builtin import BUILTIN, builtin_detector
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.embedding import (
    CRACK_FOCUSED,
    NETWORKS,
    embed,
    embedder_for,
    stand_in_focus,
)
from orangecontrib.cracks.exploration.profiles import separation
from orangecontrib.cracks.imaging.splits import balanced_sample

TITLES = {**NETWORKS, BUILTIN: "Crack-focused, built-in"}
CUTS = {"Table 1: the top 20 clusters": Cut(20), "Table 2: below 5 % of the height": Cut(height=5)}
# AUC and the column headed F1, for each of the two tables.
PUBLISHED = {
    ("deck", "vgg16"): ("0.707 | 0.650", "0.728 | 0.661"),
    ("deck", "inception-v3"): ("0.763 | 0.696", "0.820 | 0.738"),
    ("wall", "vgg16"): ("0.677 | 0.619", "0.728 | 0.657"),
    ("wall", "inception-v3"): ("0.707 | 0.839", "0.881 | 0.863"),
    ("pavement", "vgg16"): ("0.668 | 0.625", "0.771 | 0.694"),
    ("pavement", "inception-v3"): ("0.785 | 0.700", "0.881 | 0.787"),
}
FIGURES = ("AUC", "Accuracy", "Weighted F1", "Weighted precision", "F1")
HEADER = (
    "Surface",
    "Network",
    "Tiles",
    "Clusters",
    "Paper's AUC",
    "Paper's “F1”",
    *FIGURES,
    "CV AUC",
)


def embedder_of(network, images):
    """As in Crack Embedder, crack-focused takes the stand-in for SDNET2018, unless overruled."""
    if network == CRACK_FOCUSED:
        return embedder_for(focus=stand_in_focus(builtin_detector(), images.paths))
    return embedder_for(CRACK_FOCUSED if network == BUILTIN else network)


def sample(images, network):
    """The built-in network meets only the photographs that are new to it."""
    usable = images.test if network == BUILTIN else np.ones(len(images.paths), bool)
    return balanced_sample(np.where(usable, images.truth, np.nan), 4000)


def main():
    arguments = parser(__doc__)
    networks = ["inception-v3", "vgg16", CRACK_FOCUSED, BUILTIN]
    arguments.add_argument("--networks", nargs="+", default=networks, choices=list(TITLES))
    options = arguments.parse_args()
    tables = {title: [] for title in CUTS}
    for surface in SURFACES:
        images = Images(options.data, surface)
        for network in options.networks:
            rows = sample(images, network)
            tree = ward(embed(embedder_of(network, images), images.paths[rows]).vectors)
            published = PUBLISHED.get((surface, network), ("– | –",) * 2)
            for (title, cut), theirs in zip(CUTS.items(), published, strict=True):
                clusters = tree.cut(cut)
                found = separation(clusters, images.truth[rows], images.photographs[rows].tolist())
                own, validated = found.figures().values()
                figures = [f"{value:.3f}" for value in (*map(own.get, FIGURES), validated["AUC"])]
                tables[title].append(
                    (surface, TITLES[network], len(rows), clusters.max() + 1, theirs, *figures)
                )
    for title, lines in tables.items():
        print(f"\n{title}\n")
        for line in (HEADER, ("---",) * len(HEADER), *lines):
            print("|", " | ".join(map(str, line)), "|")


if __name__ == "__main__":
    main()
