from ast import literal_eval
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QDialog, QDoubleSpinBox, QFileDialog, QInputDialog, QMessageBox
from Orange.data import ContinuousVariable

from orangecontrib.cracks.adapters import locations, tables
from orangecontrib.cracks.adapters.embeddings import embedded_table
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.exploration.embedding import embedder_for
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, choose, messages, table, wait_until
from .support import rows, save, scratch, sound, two_cracks


def typing(value):
    return patch.object(QInputDialog, "getDouble", return_value=(value, True))


class TestCrackMeasure(CrackWidgetTest):
    def setUp(self):
        root = scratch()
        save(root / "deck" / "clean.png", sound(3, 500))
        save(root / "pier" / "two.png", two_cracks())
        (root / "pier" / "z.png").touch()
        self.data = folder_table(find_images(root))
        self.widget = self.create_widget(OWCrackMeasure)
        self.panel = self.widget.panel
        self.give(data=self.data)

    def column(self, name, output="cracks"):
        data = self.output(output)
        variable = data.domain[name]
        return (
            data.get_column(name).tolist()
            if variable.is_continuous
            else tables.texts_of(data, variable)
        )

    def test_two_tables_in_pixels(self):
        assert self.column("max_width_px") == pytest.approx([8, 3], rel=0.12)
        assert self.column("verdict", "data") == ["none found", "cracked"]
        assert self.column("element", "data") == ["deck", "pier"]
        assert not any("_mm" in v.name for v in self.output("cracks").domain.attributes)
        assert self.output("cracks").domain["length_px"] in self.output("cracks").domain.attributes
        assert (
            locations.image_paths(self.output("cracks"))
            == locations.image_paths(self.data)[1:2] * 2
        )
        assert len(self.output("skipped")) == 1
        assert "Built-in" in self.report()

    def test_two_clicks_scale_one_photograph_until_copied(self):
        self.panel.tools["scale"].trigger()
        with typing(30):
            self.panel.view.click(QPointF(100, 100))
            self.panel.view.click(QPointF(400, 100))
        assert self.column("mm_per_pixel", "data") == pytest.approx([np.nan, 0.1], nan_ok=True)
        assert self.column("band") == ["over 0.3 mm", "may be over 0.3 mm"]
        self.panel.list.table.select([1, 0])
        self.panel.list.table.changed.emit()
        self.widget.scale_box.copy_button.click()
        assert self.column("scale_source", "data") == [
            "copied from pier/two.png",
            "two clicks 30 mm apart",
        ]

    def test_four_corners_scale_a_slanted_view_and_crossed_ones_are_refused(self):
        def click(corners):
            def type_sides(dialog):
                for spin, side in zip(dialog.findChildren(QDoubleSpinBox), (60, 40), strict=True):
                    spin.setValue(side)
                return True

            self.panel.tools["corners"].trigger()
            with patch.object(QDialog, "exec", type_sides):
                for corner in corners:
                    self.panel.view.click(QPointF(*corner))

        corners = [(100, 100), (700, 160), (700, 440), (100, 500)]
        click([corners[n] for n in (0, 2, 1, 3)])
        assert "in order" in self.widget.findChild(QMessageBox).text()
        assert self.panel.photo.scale is None
        click(corners)
        places = self.panel.photo.scale.to_surface(np.array(corners) - 0.5)
        assert np.allclose(places, [(0, 0), (60, 0), (60, 40), (0, 40)], atol=0.01)
        assert self.column("scale_source", "data")[1] == "a rectangle of 60 by 40 mm"

    def test_it_saves_the_card(self):
        path = scratch() / "card"
        with patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
            self.widget.scale_box.card_button.click()
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")

    def test_a_column_of_scales_and_own_limits(self):
        self.give(data=tables.with_metas(self.data, {ContinuousVariable("gsd"): [1.0, 0.2, 1.0]}))
        choose(self.widget.rule_combo, "scale-column")
        self.widget.scale_combo.textActivated.emit("gsd")
        assert self.column("verdict", "data") == ["cannot assess", "cracked"]
        assert self.column("prediction", "data") == [None, "cracked"]
        self.widget.limits = "1 2,5"
        choose(self.widget.standard_combo, "own")
        assert self.column("band") == ["1 to 2.5 mm", "within 1 mm"]
        self.widget.limits = "wide"
        self.widget.reassess()
        assert self.output("cracks") is None and "numbers" in messages(self.widget.Error)

    def test_the_mouse_picks_a_crack(self):
        view = self.panel.view
        self.widget.show()
        wait_until(lambda: not view.photograph.boundingRect().isEmpty())
        self.widget.grab()
        place = view.box.mapViewToScene(QPointF(*self.panel.photo.cracks[1].crack.widest_point))
        QTest.mouseMove(view.viewport(), view.mapFromScene(place))
        QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=view.mapFromScene(place))
        assert self.panel.cracks.selected == [1]

    def test_reject_many_then_undo(self):
        self.panel.view.drag(QRectF(0, 0, 900, 600))
        self.panel.reject.trigger()
        assert self.output("cracks") is None
        assert self.column("verdict", "data") == ["none found"] * 2
        self.panel.undo.trigger()
        assert (len(self.output("cracks")), self.widget.reviews) == (2, {})

    def test_a_note_outlives_the_next_click(self):
        QTest.keyClicks(self.panel.note.text, "by the drain ")
        self.panel.reviewed.trigger()
        assert self.column("note", "data") == [None, "by the drain"]
        QTest.keyClicks(self.panel.note.text, "pipe")
        self.panel.list.table.selectRow(1)
        assert self.panel.note.text.toPlainText() == ""
        assert [said["note"] for said in self.widget.reviews.values()] == ["by the drain pipe"]
        wait_until(lambda: self.column("note", "data") == [None, "by the drain pipe"], 60)
        self.panel.undo.trigger()
        assert self.panel.note.text.toPlainText() == "by the drain"

    def test_keys_that_outrun_the_job(self):
        self.panel.cracks.selectRow(0)
        self.panel.reject.trigger()
        self.panel.reviewed.trigger()
        self.panel.cracks.selectRow(0)
        self.settle()
        assert self.panel.cracks.selected == [0]
        self.give(model=CrackModel(replace(builtin_detector(), threshold=500)))
        assert self.column("max_width_px") == pytest.approx([3], rel=0.12)

    def test_an_overview_keeps_out_of_a_later_scale(self):
        self.panel.reviewed.trigger()
        choose(self.widget.rule_combo, "same-scale")
        self.widget.controls.scale_value.setValue(0.2)
        self.widget.reassess()
        assert self.column("reviewed") == ["no", "no"] and not self.panel.reviewed.isChecked()
        assert "1 photograph has changed since the review" in messages(self.widget.Warning)
        self.widget.scale_box.unscaled.click()
        assert self.column("mm_per_pixel", "data") == pytest.approx([0.2, np.nan], nan_ok=True)
        assert self.column("reviewed") == ["yes", "yes"]
        assert "scale" not in messages(self.widget.Warning)

    def test_a_review_is_saved_and_survives_a_new_threshold(self):
        self.panel.cracks.selectRow(1)
        with typing(0.25):
            self.panel.gauge.trigger()
        self.settle()
        self.panel.tools["exclude"].trigger()
        self.panel.view.drag(QRectF(0, 0, 450, 600))
        self.settle()
        self.panel.reviewed.trigger()
        self.settle()
        stored = literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        self.widget = self.create_widget(OWCrackMeasure, stored)
        self.give(data=self.data, model=CrackModel(replace(builtin_detector(), threshold=500)))
        assert (self.column("max_width_mm"), self.column("reviewed")) == ([0.25], ["yes"])
        assert self.column("reviewed", "data") == ["no", "yes"]

    def test_tracing_a_missed_crack(self):
        points = self.panel.photo.cracks[0].crack.points[::25].tolist()
        self.give(model=CrackModel(replace(builtin_detector(), threshold=500)))
        self.panel.list.table.selectRow(1)
        self.panel.tools["trace"].trigger()
        for point in points:
            self.panel.view.click(QPointF(*point))
        self.panel.view.finish_drawing()
        assert self.column("mean_width_px") == pytest.approx([8], rel=0.1)

    def test_export(self):
        self.widget.inspector, out = "A. Nguyễn", scratch() / "inspection"
        self.widget.export(out)
        self.settle()
        assert [float(r["length_px"]) for r in rows(out / "cracks.csv")] == pytest.approx(
            self.column("length_px")
        )
        assert find_images(out / "masks").names == ["deck/clean.png.png", "pier/two.png.png"]
        assert "A. Nguyễn" in (out / "report.html").read_text("utf-8")
        assert self.panel.isEnabled()

    def test_clusters_get_real_widths(self):
        self.give(data=embedded_table(embedder_for(), table("test"))[0])
        assert self.output("data").X.shape[1] == 258
        profiler = self.create_widget(OWClusterProfiler, {"top_n": 2})
        self.give(profiler, data=self.output("data"))
        widths = self.output("clusters", profiler).get_column("median crack width (px)")
        assert np.sort(widths) == pytest.approx([3, np.nan], abs=0.5, nan_ok=True)
