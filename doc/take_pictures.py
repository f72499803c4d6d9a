"""Take the help pages' pictures from the tutorials: xvfb-run python -m doc.take_pictures"""

from pathlib import Path

from AnyQt.QtWidgets import QApplication
from PIL import ImageQt

from tests.canvas import Workflow, wait_until

ROOT = Path(__file__).parent.parent
PICTURES = {
    "1-find-cracks-at-once.ows": ("Crack Detector", "Heatmap Viewer"),
    "5-inspect-a-structure.ows": ("Crack Measure",),
    "2-train-a-crack-detector.ows": (
        "Crack Images",
        "Crack Splitter",
        "FCDD Trainer",
        "Youden Calibrator",
    ),
    "3-cluster-and-map.ows": ("Crack Embedder", "Image Map"),
    "4-clean-labels-and-retrain.ows": ("Cluster Profiler", "Label Audit"),
}


def take(widget):
    widget.show()
    for _ in range(3):  # thumbnails are asked for only as they are painted
        widget.grab()
        ticks = iter(range(50))
        wait_until(lambda ticks=ticks: next(ticks, None) is None)
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    path = ROOT / "doc" / "widgets" / "images" / f"{widget.name.lower().replace(' ', '-')}.png"
    picture.save(path, optimize=True)
    widget.hide()


if __name__ == "__main__":
    application = QApplication([])
    for tutorial, titles in PICTURES.items():
        workflow = Workflow.open(ROOT / "tutorials" / tutorial).run()
        print(tutorial, workflow.errors())
        for title in titles:
            take(workflow[title])
        workflow.close()
