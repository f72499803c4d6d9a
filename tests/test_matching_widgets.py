"""Crack Mosaic and Crack Compare, as a user works them, and their tutorial."""

import numpy as np
import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.widgets.common.tie_dialog import TieDialog
from orangecontrib.cracks.widgets.owcrackcompare import OWCrackCompare
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owcrackmosaic import OWCrackMosaic

from .canvas import CrackWidgetTest, Workflow, messages, wait_until
from .support import ROOT, rows, scratch
from .test_changes import FILLED, FRESH, SECOND, on, visits
from .test_mosaics import SHORT, row
from .walls import at, bare, in_view, photographed


def click(pane, point):
    place = pane.mapFromScene(pane.box.mapViewToScene(QPointF(*point)))
    QTest.mouseClick(pane.viewport(), Qt.LeftButton, pos=place)


def changes_in(table):
    return tables.texts_of(table, table.domain["change"])


class TestCrackMosaic(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackMosaic)

    def test_it_joins_shows_exports_and_empties(self):
        self.give(survey=row())
        assert len(self.output("cracks")) == 2 and len(self.output("survey").mosaics) == 1
        wait_until(lambda: not self.widget.view.photograph.boundingRect().isEmpty())
        assert self.widget.view.photograph.boundingRect().width() == pytest.approx(1440, abs=60)
        assert "3 photographs, 2 cracks" in self.widget.caption.text()
        assert "Cracks now" in self.report()
        self.widget.export(folder := scratch() / "out")
        self.settle()
        assert len(rows(folder / "cracks.csv")) == 2 and self.output("survey")
        self.give(survey=None)
        assert self.output("survey") is None and not self.widget.export_button.isEnabled()

    def test_crack_measure_keeps_the_mosaic(self):
        self.give(survey=row())
        self.give(measure := self.create_widget(OWCrackMeasure), survey=self.output("survey"))
        assert len(self.output("cracks", measure)) == 2

    def test_placing_by_clicks_and_taking_that_back(self):
        cameras = {"a.jpg": at(400), "b.jpg": at(750)}
        self.give(survey=photographed(cameras, [(SHORT, 5)], wall={"b.jpg": bare(5)}))
        assert "2 photographs in no mosaic" in messages(self.widget.Information)
        self.widget.tie_button.click()
        dialog = self.widget.findChild(TieDialog)
        wait_until(
            lambda: all(side.pane.photograph.boundingRect().width() for side in dialog.sides)
        )
        for spot in ((560, 420), (600, 200)):
            assert not dialog.join_button.isEnabled()
            for side, camera in zip(dialog.sides, cameras.values(), strict=True):
                click(side.pane, in_view(camera, np.array([spot]))[0])
        dialog.join_button.click()
        assert len(self.output("cracks")) == 1
        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.give(again := self.create_widget(OWCrackMosaic, stored), survey=self.widget.given)
        assert len(self.output("cracks", again)) == 1
        self.widget.undo_button.click()
        assert len(self.output("cracks")) == 2


class TestCrackCompare(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackCompare)

    def test_it_lists_blinks_and_takes_a_correction(self):
        widget, (earlier, later) = self.widget, visits()
        self.give(earlier=earlier)
        assert self.output("changes") is None
        self.give(later=later)
        assert changes_in(self.output("changes"))[:3] == ["wider", "new", "longer"]
        widget.show()
        left, right = widget.view.panes
        wait_until(lambda: left.photograph.boundingRect().width())
        assert left.photograph.boundingRect() == right.photograph.boundingRect()
        assert "Wider" in self.report()
        widget.controls.blinks.click()
        for visit in ("Later: new.jpg", "Earlier: old.jpg"):
            wait_until(lambda visit=visit: widget.view.titles[0].text() == visit, 10)
        widget.list.selectRow(1)
        assert widget.change is on(widget.changes, FRESH)
        widget.match_button.click()
        QTest.qWait(50)
        left.fit()
        click(left, in_view(SECOND["new.jpg"], FILLED[[100]])[0])
        assert changes_in(self.output("changes"))[:3] == ["wider", "wider", "longer"]
        widget.hide()

    def test_the_numbers_reach_crack_measure(self):
        self.give(earlier=visits()[0], later=visits()[1])
        self.give(measure := self.create_widget(OWCrackMeasure), survey=self.output("survey"))
        assert self.output("cracks", measure).get_column("crack").tolist() == [6, 2, 3, 4]


class TestTutorial(CrackWidgetTest):
    def test_as_shipped(self):
        workflow = Workflow.open(ROOT / "tutorials" / "8-join-and-compare.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == workflow.warnings() == {}
        wider, new, longer, same = workflow["Crack Compare"].changes.cracks
        assert [c.change for c in (wider, new, longer, same)] == [
            "wider",
            "new",
            "longer",
            "unchanged",
        ]
        assert wider.wider.millimetres.value == pytest.approx(0.5, abs=0.1)
        assert longer.longer.millimetres.value == pytest.approx(77, abs=8)
        assert len(same.later.graded.sightings) == 3
        assert "pickle" not in workflow.saved()
