"""Take the help pages' pictures from the tutorials: xvfb-run python -m doc.take_pictures"""

import sys
import tempfile
from pathlib import Path

from AnyQt.QtWidgets import QApplication
from PIL import Image, ImageQt

from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.survey_file import save_survey
from orangecontrib.cracks.widgets.owopensurvey import OWOpenSurvey
from tests.canvas import Workflow, wait_until
from tests.surveys import edited

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "doc" / "widgets" / "images"
OVERVIEW_HEIGHT = 490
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
    "8-join-and-compare.ows": ("Second Mosaic", "Crack Compare"),
}


def take(widget):
    widget.show()
    for _ in range(3):  # thumbnails are asked for only as they are painted
        widget.grab()
        ticks = iter(range(50))
        wait_until(lambda ticks=ticks: next(ticks, None) is None)
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    path = IMAGES / f"{widget.name.lower().replace(' ', '-')}.png"
    picture.save(path, optimize=True)
    widget.hide()


def take_open_survey(survey):
    """Two reviews of the generated photographs that disagree."""
    index, _, worst = next(survey.cracks())
    ann = edited(survey, index, edits.marking, True, by="Ann")
    bo = edited(survey, index, edits.rejecting, [worst.crack], by="Bo")
    with tempfile.TemporaryDirectory() as folder:
        widget, paths = OWOpenSurvey(), [Path(folder, f"{name}.json") for name in ("ann", "bo")]
        for each, path in zip((ann, bo), paths, strict=True):
            save_survey(each, path)
        widget.open_files(paths)
        wait_until(lambda: widget.merged)
        widget.file_list.clear()
        widget.file_list.addItems([f"bridge/{path.stem}/survey.json" for path in paths])
        take(widget)


def make_overview():
    """The README's picture: two of the others, side by side."""
    parts = [Image.open(IMAGES / f"{name}.png") for name in ("heatmap-viewer", "crack-measure")]
    left, right = (
        part.resize((part.width * OVERVIEW_HEIGHT // part.height, OVERVIEW_HEIGHT))
        for part in parts
    )
    overview = Image.new("RGB", (left.width + right.width, OVERVIEW_HEIGHT))
    overview.paste(left)
    overview.paste(right, (left.width, 0))
    overview.save(ROOT / "doc" / "overview.png", optimize=True)


if __name__ == "__main__":
    application = QApplication([])
    for tutorial, titles in PICTURES.items():
        if sys.argv[1:] and tutorial[0] not in sys.argv[1:]:  # the tutorials' numbers
            continue
        workflow = Workflow.open(ROOT / "tutorials" / tutorial).run()
        print(tutorial, workflow.errors())
        for title in titles:
            take(workflow[title])
        if "Crack Measure" in titles:
            take_open_survey(workflow["Crack Measure"].survey)
        workflow.close()
    make_overview()
