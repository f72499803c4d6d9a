"""Running real widgets and workflows without a display."""

import functools
import io
import time
from pathlib import Path

from AnyQt.QtTest import QTest
from Orange.widgets.tests.base import WidgetTest
from orangecanvas.registry import WidgetRegistry
from orangewidget.workflow.discovery import WidgetDiscovery
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.cracks.adapters.folders import folder_table

from .support import folder

PACKAGES = (
    "orangecontrib.cracks.widgets",
    "orangecontrib.imageanalytics.widgets",
    "Orange.widgets.data",
    "Orange.widgets.evaluate",
    "Orange.widgets.unsupervised",
)


def table(role):
    return folder_table(folder(role))


def imported(root):
    """The table that imageanalytics' Import Images gives."""
    from orangecontrib.imageanalytics.import_images import ImportImages

    return ImportImages()(str(root))[0]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QTest.qWait(5)
        time.sleep(0.01)  # qWait keeps Python's lock from the workers


def choose(combo, name):
    combo.setCurrentIndex(combo.findData(name))
    combo.activated.emit(combo.currentIndex())


def messages(group):
    return " ".join(str(message) for message in group.active)


class CrackWidgetTest(WidgetTest):
    def give(self, widget=None, **inputs):
        widget = widget or self.widget
        self.send_signals(
            [(getattr(widget.Inputs, name), value) for name, value in inputs.items()],
            widget=widget,
            wait=-1,
        )
        self.settle(widget)

    def settle(self, widget=None):
        wait_until(lambda: not (widget or self.widget).isInvalidated())

    def output(self, name, widget=None):
        widget = widget or self.widget
        self.settle(widget)
        return self.get_output(getattr(widget.Outputs, name), widget)

    def report(self):
        self.widget.create_report_html()
        return self.widget.report_html


@functools.cache
def registry():
    found = WidgetRegistry()
    discovery = WidgetDiscovery(found)
    for package in PACKAGES:
        discovery.process_category_package(package)
    return found


class Workflow:
    def __init__(self, text, basedir=None):
        self.scheme = WidgetsScheme()
        self.scheme.set_runtime_env("basedir", basedir and str(basedir))
        self.scheme.signal_manager.pause()
        self.scheme.load_from(io.BytesIO(text.encode()), registry=registry())
        self.widgets = {node.title: self.scheme.widget_for_node(node) for node in self.scheme.nodes}

    @classmethod
    def open(cls, path):
        return cls(Path(path).read_text("utf-8"), Path(path).parent)

    def __getitem__(self, title):
        return self.widgets[title]

    def run(self):
        manager, calm = self.scheme.signal_manager, []
        manager.resume()

        def settled():
            busy = manager.has_pending() or any(
                w.isInvalidated() or w.isBlocking() for w in self.widgets.values()
            )
            calm.append(not busy)
            return calm[-10:] == [True] * 10

        wait_until(settled, 400)
        return self

    def errors(self):
        return {title: text for title, w in self.widgets.items() if (text := messages(w.Error))}

    def warnings(self):
        return {title: text for title, w in self.widgets.items() if (text := messages(w.Warning))}

    def saved(self):
        stream = io.BytesIO()
        self.scheme.sync_node_properties()
        self.scheme.save_to(stream, pickle_fallback=False)
        return stream.getvalue().decode()

    def close(self):
        self.scheme.clear()
        QTest.qWait(20)
