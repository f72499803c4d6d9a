import functools
import pickle
import shutil

import numpy as np
from AnyQt.QtCore import QPoint, QRectF, Qt
from AnyQt.QtTest import QTest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.unsupervised.owkmeans import OWKMeans

from orangecontrib.cracks.adapters import labelling, locations, tables
from orangecontrib.cracks.adapters.embeddings import embedded_table
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.measures import WIDTH_UNIT
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.exploration.embedding import embedder_for
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.cluster_profiler.cluster_table import NAME, SIZE
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owimagemap import OWImageMap
from orangecontrib.cracks.widgets.owlabelaudit import OWLabelAudit

from .canvas import CrackWidgetTest, choose, imported, messages, table, wait_until
from .support import detector, folder, scratch, write_folder


def embedded(root):
    return embedded_table(embedder_for(focus=detector()), folder_table(find_images(root)))[0]


@functools.cache
def clean():
    return embedded(write_folder(scratch(), 14, 10, 4000))


def classless(data):
    return data.transform(Domain(data.domain.attributes, None, data.domain.metas))


class TestCrackEmbedder(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackEmbedder)

    def test_rows_ids_and_images_are_kept(self):
        root = shutil.copytree(folder("test").root, scratch() / "copy")
        data = imported(root)
        (root / "cracked" / "0.png").unlink()
        for network, size in (("inception-v3", 2048), ("crack-focused", 258)):
            choose(self.widget.network_combo, network)
            self.give(images=data)
            output, skipped = self.output("embeddings"), self.output("skipped")
            assert output.X.shape == (11, size)
            assert output.ids.tolist() == [i for i in data.ids if i not in skipped.ids]
            assert set(locations.image_paths(data)) - set(locations.image_paths(output)) == {
                str(root / "cracked" / "0.png")
            }
        assert "Unreadable" in self.report()

    def test_a_connected_detector_focuses_and_old_embeddings_go(self):
        self.give(images=table("test"))
        self.give(images=self.output("embeddings"), model=CrackModel(detector()))
        assert self.output("embeddings").X.shape == (12, 258)
        assert len(self.output("embeddings").domain.metas) < 10
        assert "connected detector" in self.widget.about.text()

    def test_it_feeds_k_means_and_image_grid(self):
        from orangecontrib.imageanalytics.widgets.owimagegrid import OWImageGrid

        means, profiler = (
            self.create_widget(OWKMeans, {"k": 2, "normalize": False}),
            self.create_widget(OWClusterProfiler),
        )
        self.give(means, data=clean())
        wait_until(lambda: self.output("annotated_data", means) is not None)
        self.give(profiler, data=self.output("annotated_data", means))
        assert sorted(self.output("clusters", profiler).get_column("share of cracks")) == [0, 1]
        grid = self.create_widget(OWImageGrid)
        self.give(grid, data=clean())
        assert len(grid.items) >= len(clean())
        grid.onDeleteWidget()


class TestClusterProfiler(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWClusterProfiler, {"top_n": 2})

    def test_profiles_figures_and_model(self):
        self.give(data=clean())
        assert self.output("clusters").X[:, :2].tolist() == [[14, 0], [10, 1]]
        assert self.widget.table.clusters.order == [1, 0]
        results = self.output("results")
        assert results.learner_names == ["In-sample", "Cross-validated"]
        assert (results.predicted == results.actual).all()
        model = pickle.loads(pickle.dumps(self.output("model")))
        assert np.array_equal(model(table("test")), table("test").Y)
        assert "validated" in self.report() and "72.2% to 100.0%" in self.report()  # 10 of 10
        assert "Add 20 cracked images and 16" in messages(self.widget.Warning)

    def test_naming_and_marking_unlabelled_images(self):
        self.give(data=classless(clean()))
        assert self.output("results") is None
        assert self.output("model").domain.class_var.name == "Cluster"
        view = self.widget.table
        view.selectRow(0)
        view.clusters.setData(view.clusters.index(0, NAME), "<wide>")
        self.widget.mark("cracked")
        assert (
            self.output("model").domain.class_var.values[
                int(self.output("model")(table("test"))[0])
            ]
            == "<wide>"
        )
        view.selectRow(1)
        self.widget.mark("junk")
        assert labelling.truth(self.output("data")).tolist() == [1] * 10
        assert len(self.output("selected")) == 14
        assert "&lt;wide&gt;" in self.report()

        reopened = self.create_widget(
            OWClusterProfiler, self.widget.settingsHandler.pack_data(self.widget)
        )
        self.give(reopened, data=classless(clean())[::-1])
        assert sorted(self.output("data", reopened).ids) == sorted(self.output("data").ids)
        reopened.top_n = 1
        reopened.refresh()
        assert len(self.output("data", reopened)) == 24
        assert "2 clusters that you named" in messages(reopened.Information)

    def test_predictions_label_the_clusters(self):
        self.give(data=classless(clean()))
        choose(self.widget.source_combo, "prediction")
        self.settle()
        self.widget.majority_button.click()
        assert np.array_equal(labelling.truth(self.output("data")), labelling.truth(clean()))

    def test_sorting_keeps_the_selection(self):
        self.give(data=clean())
        self.widget.table.selectRow(0)
        self.widget.table.horizontalHeader().setSortIndicator(SIZE, Qt.DescendingOrder)
        assert (self.widget.table.clusters.order, self.widget.table.selected_clusters()) == (
            [0, 1],
            [1],
        )

    def test_images_that_the_focus_has_seen_count_in_no_figure(self):
        self.give(data=embedded(folder("training").root))
        assert self.output("results") is None
        assert "27 of 27 images left out" in messages(self.widget.Warning)

    def test_it_starts_on_enough_to_map_and_says_when_a_choice_is_too_small(self):
        self.widget.top_n = 12
        self.give(data=clean())
        assert len(self.output("selected")) >= 8
        assert labelling.truth(self.output("selected")).all()
        self.widget.table.selectRow(0)
        count = len(self.output("selected"))
        assert f"Only {count} image" in messages(self.widget.Information)
        self.widget.table.selectAll()
        assert len(self.output("selected")) == 24 and not messages(self.widget.Information)

    def test_one_cluster_one_row_and_missing_values(self):
        data = clean().copy()
        with data.unlocked():
            data.X[0], data.X[1, :5], data.Y[2] = np.nan, np.nan, np.nan
        self.widget.top_n = 1
        self.give(data=data)
        assert self.output("clusters").get_column("size").tolist() == [23]
        assert "1 image is in no cluster" in messages(self.widget.Warning)
        self.give(data=data[3:4])
        assert len(self.output("selected")) == 1

    def test_any_column_or_a_clear_message(self):
        self.give(data=table("test"))
        assert "Connect Crack Embedder" in messages(self.widget.Error)
        self.widget.column_combo.textActivated.emit("condition")
        assert self.output("clusters").get_column("size").tolist() == [5, 7]
        assert self.output("model") is None


class TestLabelAudit(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWLabelAudit)
        self.root = write_folder(scratch(), 14, 10, 4000)
        (self.root / "cracked" / "0.png").rename(self.root / "uncracked" / "wrong.png")
        shutil.copy(self.root / "uncracked" / "1.png", self.root / "cracked" / "copy.png")
        self.data = embedded(self.root)
        self.give(data=self.data)

    def labels(self, widget=None):
        corrected = self.output("corrected", widget)
        return dict(zip(locations.image_names(corrected), labelling.truth(corrected), strict=True))

    def press(self, name, key):
        gallery = self.widget.gallery
        gallery.setCurrentIndex(
            gallery.cards.index(gallery.cards.rows.index(self.widget.found.names.index(name)))
        )
        QTest.keyClick(gallery, key)

    def test_one_key_decides_and_decisions_follow_the_image(self):
        suspects = locations.image_names(self.output("suspects"))
        assert set(suspects[:2]) == {"uncracked/wrong.png", "cracked/copy.png"}
        assert suspects[2:] == ["uncracked/1.png"]
        files = sorted(self.root.rglob("*"))
        self.widget.show()
        self.widget.activateWindow()
        assert QTest.qWaitForWindowActive(self.widget)
        self.press("uncracked/wrong.png", Qt.Key_F)
        self.press("cracked/copy.png", Qt.Key_D)
        self.press("uncracked/1.png", Qt.Key_K)
        labels = self.labels()
        assert (labels["uncracked/wrong.png"], labels["uncracked/1.png"]) == (1, 0)
        assert "cracked/copy.png" not in labels
        assert sorted(self.root.rglob("*")) == files
        assert "wrong.png" in self.report()

        (self.root / "uncracked" / "wrong.png").rename(self.root / "cracked" / "mended.png")
        reopened = self.create_widget(
            OWLabelAudit, self.widget.settingsHandler.pack_data(self.widget)
        )
        self.give(reopened, data=embedded(self.root)[::-1])
        assert (len(self.labels(reopened)), self.labels(reopened)["cracked/mended.png"]) == (24, 1)
        self.press("cracked/copy.png", Qt.Key_U)
        assert len(self.labels()) == 25

    def test_it_says_when_labels_and_embeddings_come_from_one_detector(self):
        assert not messages(self.widget.Information)
        self.give(data=labelling.with_truth(self.data, 1 - self.data.get_column("prediction")))
        assert "what the detector predicts" in messages(self.widget.Information)

    def test_without_labels_embeddings_or_enough_rows(self):
        for data, cause in (
            (classless(self.data), "at least 3"),
            (imported(self.root), "Crack Embedder"),
        ):
            self.give(data=data)
            choose(self.widget.list_combo, "copies")
            assert len(self.widget.gallery.cards.rows) == 2
            assert cause in messages(self.widget.Warning)
            assert len(self.output("corrected")) == 25
        self.give(data=self.data[:1])
        assert self.output("suspects") is None


class TestImageMap(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWImageMap)
        x = np.r_[np.arange(22) / 100, 10, np.nan]
        columns = {
            ContinuousVariable("t-SNE-x"): x,
            ContinuousVariable("t-SNE-y"): x,
            DiscreteVariable("side", ["<a>"]): x * 0,
        }
        self.data = tables.with_metas(clean(), columns)
        self.give(data=self.data)

    def shown(self):
        self.widget.grab()
        return self.widget.plot.item.shown

    def test_zooming_reveals_more(self):
        self.widget.show()
        assert len(self.shown()) == 2
        self.widget.plot.view.setRange(xRange=(0, 0.22), yRange=(0, 0.22))
        assert len(self.shown()) > 4
        assert "1 image with no value" in messages(self.widget.Warning)
        self.widget.use_column("frame", "side")
        assert "&lt;a&gt;" in self.report()

    def test_it_says_whether_cracks_widen_along_an_axis(self):
        assert self.widget.trend_box.isHidden()
        width, across = ContinuousVariable("max_width_px"), ContinuousVariable("across")
        width.attributes[WIDTH_UNIT] = "px"
        widths = np.r_[0, np.arange(23, 0, -1.0) ** 3]
        data = tables.with_metas(self.data, {width: widths, across: np.abs(np.arange(24.0) - 12)})
        self.give(data=data)
        self.widget.use_column("y", "across")
        assert "Along x: -1.00" in self.widget.trend.text()
        assert "Along y: 0.00 (-0.41 to 0.41)" in self.report()
        self.give(data=data[:9])
        assert "takes 10 images" in self.widget.trend.text()

    def test_selection_by_click_and_area_is_saved(self):
        self.widget.show()
        _, x, y = next(item for item in self.shown() if item[0] == 22)
        QTest.mouseClick(self.widget.plot.viewport(), Qt.LeftButton, pos=QPoint(int(x), int(y)))
        assert self.output("selected").ids.tolist() == [self.data.ids[22]]
        self.widget.plot.select_area(QRectF(-1, -1, 1.025, 2), add=True)
        reopened = self.create_widget(
            OWImageMap, self.widget.settingsHandler.pack_data(self.widget)
        )
        self.give(reopened, data=self.data[::-1])
        assert sorted(self.output("selected", reopened).ids) == sorted(self.data.ids[[0, 1, 2, 22]])

    def test_clear_messages(self):
        for data, cause in ((table("test"), "two numeric"), (Table("iris"), "no images")):
            self.give(data=data)
            assert cause in messages(self.widget.Error)
            assert self.output("data") is None
