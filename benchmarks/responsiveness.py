"""The longest freeze of each widget with 20,000 images, while it loads and while it is used."""

import sys
import time
from pathlib import Path

import numpy as np
from AnyQt.QtCore import QEventLoop, QRectF, QTimer
from AnyQt.QtWidgets import QApplication
from datasets import parser
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.tables import with_metas
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owcracksplitter import OWCrackSplitter
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owheatmapviewer import OWHeatmapViewer
from orangecontrib.cracks.widgets.owimagemap import OWImageMap
from orangecontrib.cracks.widgets.owlabelaudit import OWLabelAudit
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

ROWS, DISTINCT = 20_000, 2000


def large_tables(data):
    """Real files, repeated as needed, with random embeddings: only their number matters here."""
    rng = np.random.default_rng(0)
    images = folder_table(find_images(Path(data, "sdnet2018")))
    images = images[rng.permutation(len(images))[np.arange(ROWS) % DISTINCT]]
    features = [ContinuousVariable(f"n{i}") for i in range(2048)]
    for feature in features:
        feature.attributes["hidden"] = True
    x = rng.random((ROWS, 2048)) + rng.random((30, 2048))[rng.integers(30, size=ROWS)]
    domain = Domain(features, images.domain.class_var, images.domain.metas)
    places = {ContinuousVariable(f"t-SNE-{axis}"): rng.normal(size=ROWS) for axis in "xy"}
    return images, with_metas(Table.from_numpy(domain, x, images.Y, images.metas), places)


def watch(title, widget, action):
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if not widget.isInvalidated() and len(ticks) > 60:
            loop.quit()

    timer = QTimer(interval=10, timeout=tick)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    gaps = np.diff(ticks)
    print(
        f"{widget.name}, {title}: {gaps.sum():.1f} s, longest freeze {gaps.max():.2f} s",
        flush=True,
    )


def main():
    images, table = large_tables(parser(__doc__).parse_args().data)
    uses = {
        OWCrackSplitter: {},
        OWCrackDetector: {},
        OWYoudenCalibrator: {"rule": lambda w: w.apply()},
        OWHeatmapViewer: {
            "scroll": lambda w: w.gallery.scrollToBottom(),
            "select": lambda w: w.gallery.selectAll(),
        },
        OWCrackMeasure: {
            "next": lambda w: w.panel.list.table.selectRow(1),
            "review": lambda w: w.panel.reviewed.trigger(),
        },
        OWCrackEmbedder: {},
        OWFCDDTrainer: {},
        OWClusterProfiler: {
            "select": lambda w: w.table.selectAll(),
            "mark": lambda w: w.mark("cracked"),
        },
        OWLabelAudit: {
            "scroll": lambda w: w.gallery.scrollToBottom(),
            "drop": lambda w: w.decide("drop"),
        },
        OWImageMap: {
            "zoom": lambda w: w.plot.view.scaleBy((0.3, 0.3)),
            "select": lambda w: w.plot.select_area(QRectF(-1, -1, 3, 3)),
        },
    }
    for kind, actions in uses.items():
        widget = kind()
        widget.show()
        give = widget.set_images if kind is OWCrackEmbedder else widget.set_data
        data = table if kind in (OWClusterProfiler, OWLabelAudit, OWImageMap) else images
        watch("load", widget, lambda: (give(data), widget.handleNewSignals()))
        for title, action in actions.items():
            watch(title, widget, lambda: action(widget))
        widget.onDeleteWidget()
        widget.hide()


if __name__ == "__main__":
    application = QApplication(sys.argv[:1])
    main()
