"""Our tables in Image Analytics' own widgets."""

from AnyQt.QtCore import Qt
from orangecontrib.imageanalytics.widgets.owimagegrid import OWImageGrid
from orangecontrib.imageanalytics.widgets.owimageviewer import OWImageViewer

from orangecontrib.cracks.adapters import locations
from orangecontrib.cracks.adapters.embeddings import embedded_table
from orangecontrib.cracks.exploration.embedding import embedder_for
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, messages, table


class TestImageAnalytics(CrackWidgetTest):
    def tables(self):
        data = table("test")
        detector, measure = map(self.create_widget, (OWCrackDetector, OWCrackMeasure))
        self.give(detector, data=data)
        self.give(measure, data=data)
        made = {
            "images": data,
            "embeddings": embedded_table(embedder_for(), data)[0],
            "scored": self.output("data", detector),
            "measured": self.output("data", measure),
            "cracks": self.output("cracks", measure),
        }
        self.give(measure, data=None, survey=self.output("survey", measure))
        return made | {f"{n} of a survey": self.output(n, measure) for n in ("data", "cracks")}

    def test_image_viewer_finds_each_row_s_photograph(self):
        viewer = self.create_widget(OWImageViewer)
        for name, data in self.tables().items():
            self.send_signal(viewer.Inputs.data, data, widget=viewer)
            model = viewer.thumbnailView.model()
            urls = [model.index(row).data(Qt.UserRole + 2) for row in range(model.rowCount())]
            assert [url.toLocalFile() for url in urls] == locations.image_paths(data), name

    def test_image_grid_shows_each_row_s_photograph(self):
        grid = self.create_widget(OWImageGrid)
        for name, data in self.tables().items():
            self.send_signal(grid.Inputs.data, data, widget=grid)
            shown = [item for item in grid.items if item.url and not item.widget.pixmap().isNull()]
            paths = sorted(item.url.toLocalFile() for item in shown)
            assert (paths, messages(grid.Error)) == (sorted(locations.image_paths(data)), ""), name
