"""Flip 5 % of the labels: how many of as many top suspects are the flipped ones? Needs cleanlab."""

import numpy as np
from cleanlab.rank import get_label_quality_scores
from clustering import BUILTIN, sample
from datasets import SURFACES, Images, parser
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from orangecontrib.cracks.exploration.audit import audit
from orangecontrib.cracks.exploration.embedding import embed, embedder_for

SEEDS = 3


def by_cleanlab(vectors, labels):
    """Its recommended use: self-confidence from a tuned classifier's held-out probabilities."""
    classifier = LogisticRegressionCV(Cs=[0.1, 1, 10], cv=3, scoring="neg_log_loss", max_iter=300)
    # Unshuffled folds would follow the files' order, which gives the flips away.
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(
        classifier, vectors, labels.astype(int), cv=folds, method="predict_proba"
    )
    return -get_label_quality_scores(labels.astype(int), chances)


def main():
    data = parser(__doc__).parse_args().data
    for name in ("metu", *SURFACES):
        images = Images(data, name)
        rows = sample(images, BUILTIN)
        paths = images.paths[rows]
        vectors, hits = embed(embedder_for(), paths).vectors, []
        for seed in range(SEEDS):
            flipped = np.random.default_rng(seed).permutation(len(rows)) < len(rows) // 20
            labels = np.abs(images.truth[rows] - flipped)
            rankings = audit(paths, vectors, labels).suspicion, by_cleanlab(vectors, labels)
            hits.append([flipped[np.argsort(-r)[: flipped.sum()]].mean() for r in rankings])
        ours, theirs = np.mean(hits, axis=0)
        print(
            f"{name}: {len(rows)} tiles, Label Audit {ours:.1%}, cleanlab {theirs:.1%}", flush=True
        )


if __name__ == "__main__":
    main()
