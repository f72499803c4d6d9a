"""Reviewing in Crack Measure with the mouse and the keys."""

import json
import threading
from ast import literal_eval
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from AnyQt.QtGui import QMouseEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QInputDialog

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.measuring.jobs import FindingsJob
from orangecontrib.cracks.progress import Step
from orangecontrib.cracks.survey import inspection
from orangecontrib.cracks.widgets.crack_measure import journal
from orangecontrib.cracks.widgets.crack_measure.tags import Tags
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, choose, messages, wait_until
from .support import planted, save, scratch, sound, two_cracks

HAND_ERROR = np.array([5, 0])


class Reviewing(CrackWidgetTest):
    """Its methods act as a user does. Places are in the photograph's pixels."""

    def open(self, stored=None):
        root = scratch()
        save(root / "deck" / "clean.png", sound(3, 500))
        save(root / "deck" / "one.png", planted(sound(2, 500), 250, 250, 0.2, 300, 4))
        save(root / "pier" / "two.png", two_cracks())
        self.data = folder_table(find_images(root))
        self.widget = self.create_widget(OWCrackMeasure, stored)
        self.widget.resize(1320, 700)
        self.panel, self.view = self.widget.panel, self.widget.panel.view

    def show(self):
        self.widget.show()
        self.widget.activateWindow()
        assert QTest.qWaitForWindowActive(self.widget)
        wait_until(self.panel.next.isEnabled)

    def on_screen(self, place):
        return self.view.mapFromScene(self.view.box.mapViewToScene(QPointF(*map(float, place))))

    def move(self, place, buttons=Qt.NoButton):
        at, port = QPointF(self.on_screen(place)), self.view.viewport()
        QTest.qWait(12)  # pyqtgraph passes over quicker moves
        everywhere = QPointF(port.mapToGlobal(at.toPoint()))
        event = QMouseEvent(QEvent.MouseMove, at, everywhere, Qt.NoButton, buttons, Qt.NoModifier)
        QApplication.sendEvent(port, event)

    def click(self, *places, keys=Qt.NoModifier):
        for place in places:
            self.move(place)
            QTest.mouseClick(self.view.viewport(), Qt.LeftButton, keys, self.on_screen(place))

    def drag(self, *places, button=Qt.LeftButton):
        end = self.on_screen(places[-1])  # now, as the drag may move the photograph
        self.move(places[0])
        QTest.mousePress(self.view.viewport(), button, pos=self.on_screen(places[0]))
        for place in places[1:]:
            self.move(place, button)
        QTest.mouseRelease(self.view.viewport(), button, pos=end)

    def press(self, key, keys=Qt.NoModifier):
        QTest.keyClick(QApplication.focusWidget() or self.widget, key, keys)

    def sort(self, table, column):
        header = table.horizontalHeader()
        at = QPoint(header.sectionViewportPosition(column) + 20, 8)
        QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=at)

    def column(self, name, output="cracks"):
        data = self.output(output)
        if data.domain[name].is_continuous:
            return data.get_column(name).tolist()
        return tables.texts_of(data, data.domain[name])

    @staticmethod
    def listed(table, column=0):
        return [table.rows.index(row, column).data() for row in range(table.rows.count)]

    @property
    def lengths(self):
        self.settle()
        return {graded.number: graded.crack.length for graded in self.panel.photo.cracks}

    @property
    def name(self):
        return self.panel.photo.photograph.name


class TestTools(Reviewing):
    def setUp(self):
        self.open()
        self.give(data=self.data)
        self.show()
        self.panel.cracks.setFocus()
        self.wide, self.thin = (graded.crack for graded in self.panel.photo.cracks)

    def test_split_join_shorten_and_undo(self):
        whole, quarter = self.lengths, self.wide.points[len(self.wide.points) // 4]
        self.press(Qt.Key_X)
        self.click(quarter)
        assert self.lengths == pytest.approx(
            {1: whole[1] * 0.75, 2: whole[2], 3: whole[1] / 4}, abs=8
        )
        self.press(Qt.Key_Escape)
        self.click(self.wide.points[5])
        self.click(self.wide.points[-5], keys=Qt.ControlModifier)
        self.press(Qt.Key_J)
        assert self.lengths == pytest.approx(whole)
        self.press(Qt.Key_E)
        self.click(quarter)
        self.drag((560, 20), (850, 20), (850, 580), (560, 580))
        assert self.lengths == pytest.approx({1: whole[1] * 0.75}, abs=8)
        assert self.column("length_px")[1:] == pytest.approx([self.lengths[1]])
        for _ in range(4):
            self.press(Qt.Key_Z, Qt.ControlModifier)
        assert (self.lengths, self.widget.reviews) == (whole, {})
        self.press(Qt.Key_Z, Qt.ControlModifier | Qt.ShiftModifier)
        assert sorted(self.lengths) == [1, 2, 3]
        self.press(Qt.Key_R)
        assert not self.panel.redo.isEnabled()

    def test_one_stroke_joins_two_pieces_and_fills_the_gap(self):
        whole = self.lengths
        self.press(Qt.Key_E)
        self.drag((100, 250), (350, 250), (350, 350), (100, 350))
        self.press(Qt.Key_X)
        self.click(self.wide.points[20])
        assert len(self.lengths) == 3 and sum(self.lengths.values()) < sum(whole.values()) - 90
        self.press(Qt.Key_T)
        self.drag(*(self.wide.points[2::8] + HAND_ERROR))
        assert self.lengths == pytest.approx(whole, abs=10)

    def test_a_missed_crack_is_traced_by_one_stroke(self):
        self.click(self.thin.points[9])
        self.press(Qt.Key_Delete)
        self.press(Qt.Key_T)
        self.drag(*(self.thin.points[::6] + HAND_ERROR))
        assert self.lengths[3] == pytest.approx(self.thin.length, rel=0.08)
        assert self.column("mean_width_px")[-1] == pytest.approx(3, abs=0.4)

    def test_the_right_button_pans_while_drawing(self):
        self.press(Qt.Key_T)
        before = self.view.box.viewRect().center()
        self.drag((400, 300), (500, 300), button=Qt.RightButton)
        assert self.view.box.viewRect().center().x() == pytest.approx(before.x() - 100, abs=4)
        assert not self.widget.reviews

    def test_a_polygon_is_kept(self):
        self.press(Qt.Key_K)
        self.click((20, 20), (450, 20), (850, 300))
        self.press(Qt.Key_Backspace)
        self.click((450, 580), (20, 580), (20, 20))
        assert list(self.lengths) == [1]
        assert self.panel.photo.area == pytest.approx(430 * 560, rel=0.02)
        self.panel.clear_regions.trigger()
        assert list(self.lengths) == [1, 2]

    def test_the_width_at_a_click_becomes_the_greatest(self):
        self.press(Qt.Key_W)
        self.click(place := self.wide.points[30])
        said = float(self.panel.profile.text.text().split()[1])
        assert said == pytest.approx(8, abs=0.8)
        assert np.ptp(self.panel.profile.edges.getRegion()) == pytest.approx(said, abs=0.06)
        assert self.panel.hint.text() == "No part of crack 1 is clearly wider than here."
        QTest.mouseClick(self.panel.profile.use, Qt.LeftButton)
        assert self.column("max_width_px")[1] == pytest.approx(said, abs=0.06)
        assert self.column("widest_y")[1] == pytest.approx(place[1], abs=4)
        QTest.mouseClick(self.panel.profile.reset, Qt.LeftButton)
        assert self.column("max_width_px")[1] == pytest.approx(self.wide.max_width)

    def test_a_defect_of_the_user_s_kind_with_an_urgent_note_is_saved(self):
        self.panel.list.table.selectRow(2)
        wait_until(self.panel.next.isEnabled)
        self.panel.toolbar.kind_menu.aboutToShow.emit()
        with patch.object(QInputDialog, "getText", return_value=("honeycombing", True)):
            self.panel.toolbar.kind_menu.actions()[-1].trigger()
        self.drag((100, 100), (300, 100), (300, 300), (100, 300))
        self.panel.note.text.setFocus()
        QTest.keyClicks(self.panel.note.text, "next to")
        self.press(Qt.Key_Return)
        QTest.keyClicks(self.panel.note.text, "the drain")
        self.panel.note.urgent.click()
        self.settle()
        (written,) = journal.journal_folder().glob("*.jsonl")
        assert json.loads(written.read_text().splitlines()[-1])["after"] == self.widget.reviews
        self.open(literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget))))
        self.give(data=self.data)
        assert self.name == "deck/clean.png"  # the urgent one is first
        assert self.column("verdict", "data")[0] == "other defect"
        assert self.column("area_px", "other_defects") == pytest.approx([40_000], rel=0.03)
        texts = [self.column(name, "other_defects")[0] for name in ("kind", "note", "urgent")]
        assert texts == ["honeycombing", "next to\nthe drain", "yes"]
        assert self.column("note", "data") == [None] * 3

    def test_a_sorted_table_still_names_the_right_crack(self):
        self.sort(self.panel.cracks, 1)
        self.sort(self.panel.cracks, 1)
        assert self.listed(self.panel.cracks) == ["2", "1"]
        self.panel.cracks.selectRow(0)
        self.sort(self.panel.cracks, 0)
        assert self.listed(self.panel.cracks) == ["1", "2"]
        self.press(Qt.Key_Delete)
        assert list(self.lengths) == [1]
        self.sort(self.panel.list.table, 0)
        assert self.listed(self.panel.list.table) == [
            "deck/clean.png",
            "deck/one.png",
            "pier/two.png",
        ]
        assert self.name == "pier/two.png"

    def test_one_key_reviews_and_goes_on(self):
        photos = self.panel.list
        photos.filter.setCurrentText("Unreviewed")
        photos.filter.activated.emit(0)
        self.press(Qt.Key_N)
        self.press(Qt.Key_N)  # before its picture has come
        assert (self.name, photos.done.text()) == ("deck/one.png", "1 of 3 reviewed")
        assert self.listed(photos.table) == ["deck/one.png", "deck/clean.png"]
        self.press(Qt.Key_Z, Qt.ControlModifier)
        assert (self.name, photos.done.text()) == ("pier/two.png", "0 of 3 reviewed")
        for _ in range(3):
            wait_until(self.panel.next.isEnabled)
            self.press(Qt.Key_N)
        assert self.column("reviewed", "data") == ["yes"] * 3

    def test_filters_and_thumbnails(self):
        photos = self.panel.list
        self.widget.scale_value, self.widget.scale_rule = 0.05, "same-scale"
        self.widget.reassess()
        self.settle()
        choose(photos.filter, "within 0.3 mm")
        assert self.listed(photos.table) == ["pier/two.png", "deck/one.png"]
        choose(photos.element, "deck")
        assert self.listed(photos.table) == [self.name] == ["deck/one.png"]
        cell = photos.table.rows.index(0, 0)
        wait_until(
            lambda: cell.data(Qt.DecorationRole).toImage().pixelColor(27, 5).alpha() == 255, 20
        )
        choose(photos.filter, "over 0.3 mm")
        assert self.panel.photo is None and not self.panel.reviewed.isEnabled()

    def test_hiding_short_cracks(self):
        self.widget.controls.shortest.setValue(450)
        self.widget.reassess()
        assert len(self.lengths) == 2 and "3 photographs without a scale" in messages(
            self.widget.Information
        )
        choose(self.widget.shortest_combo, "px")
        self.press(Qt.Key_T)
        assert list(self.lengths) == [1]
        assert f"1 crack ({self.thin.length:.0f} px in all" in self.panel.caption.text()
        survey = self.output("survey")
        self.open()
        self.give(survey=survey)
        assert (self.widget.shortest, list(self.lengths)) == (450, [1])

    def test_each_number_is_clear_of_the_cracks_and_the_ticks(self):
        (item,) = (item for item in self.view.scene().items() if isinstance(item, Tags))
        to_screen = item.deviceTransform(self.view.viewportTransform())
        ticks, tags = item.laid_out(to_screen)
        assert [tag.text for tag in tags] == ["1", "2"] and len(ticks) == 4
        points = [
            to_screen.map(QPointF(*p))
            for p in np.vstack([self.wide.points, self.thin.points]).tolist()
        ]
        for tag in tags:
            assert not any(map(tag.box.contains, points))
            assert not any(tag.box.intersects(QRectF(t.p1(), t.p2()).normalized()) for t in ticks)

    def test_it_fits_a_laptop(self):
        least = self.widget.minimumSizeHint()
        assert least.width() < 1000 and least.height() < 700
        assert all(
            self.panel.toolbar.widgetForAction(a).isVisible() for a in self.panel.toolbar.actions()
        )


class TestWhileInspecting(Reviewing):
    """The last photograph takes until `go_on` is set."""

    def setUp(self):
        self.go_on, self.calls, self.fault, test = threading.Event(), 0, None, self

        class Slow(FindingsJob):
            def __init__(self, detector):
                super().__init__(detector)
                self.identity += str(scratch())  # so nothing is in the cache

            def __call__(self, source, progress):
                test.calls += 1
                while test.calls == 3 and not test.go_on.wait(0.01):
                    progress(Step(0, "Waiting"))
                if test.calls == 3 and test.fault:
                    raise test.fault
                return super().__call__(source, progress)

        self.enterContext(patch.object(inspection, "FindingsJob", Slow))
        self.addCleanup(self.go_on.set)
        self.open()
        self.send_signal(self.widget.Inputs.data, self.data, wait=-1)
        wait_until(lambda: self.panel.list.table.rows.count == 2)
        self.show()

    def test_edits_apply_without_starting_it_again(self):
        assert self.name == "deck/clean.png" and self.widget.survey is None
        assert not self.widget.export_button.isEnabled()
        self.panel.tools["trace"].trigger()
        self.drag((100, 100), (200, 150), (300, 200))
        wait_until(lambda: self.panel.photo.cracks)
        self.panel.reviewed.trigger()
        self.widget.scale_value, self.widget.scale_rule = 0.05, "same-scale"
        self.widget.reassess()
        wait_until(lambda: self.panel.photo.scale)
        self.go_on.set()
        assert self.column("cracks", "data") == [1, 1, 2]
        assert self.column("mm_per_pixel", "data") == [0.05] * 3
        assert (self.calls, self.name) == (3, "deck/clean.png")
        self.panel.undo.trigger()
        self.panel.undo.trigger()
        assert self.column("cracks", "data") == [0, 1, 2]

    def test_left_alone_it_ends_on_the_worst(self):
        self.go_on.set()
        self.settle()
        assert self.name == "pier/two.png"

    def test_a_failure_sends_no_part_and_loses_no_review(self):
        self.panel.reviewed.trigger()
        self.fault = CrackError("The disk is gone.")
        self.go_on.set()
        assert self.output("data") is None and self.panel.photo is None
        self.widget.reassess()
        assert self.column("reviewed", "data") == ["yes", "no", "no"]
