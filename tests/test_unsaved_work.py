"""Orange must ask before it closes over unsaved work, and a crash must not lose a review."""

import json
import subprocess
import sys

from AnyQt.QtTest import QTest
from orangecanvas.document.schemeedit import SchemeEditWidget
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.cracks.widgets.crack_measure import journal

from .canvas import CrackWidgetTest, Workflow, messages, registry
from .support import ROOT

STORED = ROOT / "tests" / "stored"
KILLED = """
import json, os, pathlib, sys
from orangecontrib.cracks.widgets.crack_measure import journal
journal.journal_folder = lambda: pathlib.Path(sys.argv[1])
kept = journal.Journal()
for before, after in json.loads(sys.argv[2]):
    kept.write(before, after)
os._exit(9)
"""


class TestOrangeSeesChanges(CrackWidgetTest):
    def document_of(self, scheme):
        document = SchemeEditWidget()
        document.setScheme(scheme)
        self.addCleanup(document.deleteLater)
        self.addCleanup(document.setScheme, WidgetsScheme())
        return document

    def test_every_list_and_dict_of_every_widget(self):
        scheme, changed = WidgetsScheme(), set()
        for description in registry().widgets():
            if description.qualified_name.startswith("orangecontrib.cracks"):
                scheme.new_node(description)
        widgets = [scheme.widget_for_node(node) for node in scheme.nodes]
        document = self.document_of(scheme)
        for widget in widgets:
            for name in widget.settingsHandler.provider.settings:
                if not isinstance(value := getattr(widget, name), list | dict):
                    continue
                if name in (
                    "folder",
                    "files",
                    "folders",
                    "weights_file",
                    "model_file",
                    "outlines_folder",
                ):  # made anew at each saving
                    continue
                inner, key = {"mark": "a"}, len(value) if isinstance(value, list) else "new"
                value.append(inner) if isinstance(value, list) else value.update(new=inner)
                assert document.isModifiedStrict(), (widget.name, name)
                document.setModified(False)
                assert not document.isModifiedStrict(), (widget.name, name)
                inner["mark"] = "b"
                assert document.isModifiedStrict(), (widget.name, name)
                del value[key]
                document.setModified(False)
                changed.add(name)
        assert changed >= {"reviews", "meanings", "decisions", "saved_notes", "wishes"}

    def test_reviewing_after_saving(self):
        workflow = Workflow.open(STORED / "version-2.ows").run()
        document, panel = self.document_of(workflow.scheme), workflow["Crack Measure"].panel
        for act in (panel.reviewed.trigger, lambda: QTest.keyClicks(panel.note.text, "!")):
            document.setModified(False)
            assert not document.isModifiedStrict()
            act()
            assert document.isModifiedStrict()
        assert "by the drain!" in workflow.saved()


class TestAfterACrash(CrackWidgetTest):
    def opened(self):
        workflow = Workflow.open(STORED / "version-2.ows").run()
        self.addCleanup(workflow.close)
        return workflow["Crack Measure"]

    def crash_after_reviewing(self):
        """Another process makes a widget's changes, and dies. Returns the reviews it had."""
        workflow = Workflow.open(STORED / "version-2.ows").run()
        widget = workflow["Crack Measure"]
        widget.panel.cracks.selectRow(0)
        widget.panel.reject.trigger()
        QTest.keyClicks(widget.panel.note.text, ", wet")
        (written,) = journal.journal_folder().glob("*.jsonl")
        changes = [list(json.loads(line).values()) for line in written.read_text().splitlines()]
        assert self.opened().restore_bar.isHidden()  # its widget is still alive
        workflow.close()
        assert not written.exists()
        words = [sys.executable, "-c", KILLED, written.parent, json.dumps(changes)]
        assert subprocess.run(words).returncode == 9
        with next(written.parent.glob("*.jsonl")).open("a") as file:
            file.write('{"before": {"')
        return widget.reviews

    def test_restore(self):
        reviews, widget = self.crash_after_reviewing(), self.opened()
        assert "1 photograph can be restored" in messages(widget.Warning)
        assert widget.reviews != reviews and not self.opened().restore_bar.isHidden()
        widget.panel.reviewed.trigger()  # before seeing the offer
        widget.restore_bar.restore.click()
        assert (widget.reviews, widget.panel.note.text.toPlainText()) == (
            reviews,
            "by the drain, wet",
        )
        self.settle(widget)
        assert len(widget.survey.assessed[0].cracks) == 1
        assert messages(widget.Warning) == "" and self.opened().restore_bar.isHidden()

    def test_a_crash_of_version_0_5(self):
        widget = self.opened()
        photo = widget.survey.assessed[0]
        before = {photo.file_hash: widget.reviews[photo.hash]}
        after = {photo.file_hash: {**widget.reviews[photo.hash], "note": "wet"}}
        words = [
            sys.executable,
            "-c",
            KILLED,
            journal.journal_folder(),
            json.dumps([[before, after]]),
        ]
        assert subprocess.run(words).returncode == 9
        widget = self.opened()
        widget.restore_bar.restore.click()
        assert (list(widget.reviews), widget.panel.note.text.toPlainText()) == ([photo.hash], "wet")

    def test_discard(self):
        self.crash_after_reviewing()
        widget = self.opened()
        widget.restore_bar.discard.click()
        assert widget.panel.note.text.toPlainText() == "by the drain"
        assert widget.restore_bar.isHidden() and self.opened().restore_bar.isHidden()

    def test_only_a_workflow_that_lacks_the_changes_is_offered_them(self):
        ((digest, last),) = self.crash_after_reviewing().items()
        assert journal.Journal().unsaved({}, {"a file": "another photograph"}) == {}
        assert (
            journal.Journal().unsaved({digest: {"note": "another review"}}, {"a file": digest})
            == {}
        )
        assert list(journal.journal_folder().glob("*.jsonl"))
        assert journal.Journal().unsaved({digest: last}, {"a file": digest}) == {}
        assert not list(journal.journal_folder().glob("*.jsonl"))
