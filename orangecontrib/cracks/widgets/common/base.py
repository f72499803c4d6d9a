"""A widget whose work runs in the background, with progress, cancelling and plain errors."""

import html
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QFileDialog, QMenu, QPushButton
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from ...detection.detector import Detector
from ...detection.metrics import describe_seen, describe_shortage
from ...errors import WeightsUnavailable, explained
from ...imaging.reading import Skipped
from ...networks.catalog import Weights
from ...networks.weights import ConsentNeeded, fetch, use_shared_folder
from ...progress import Progress, Step
from ...wording import counted
from .control_width import follow_width
from .download_bar import DownloadBar
from .pictures import PictureLoader
from .settings import CopyingHandler
from .texts import listed
from .upstream import links_into, located

log = logging.getLogger(__name__)
MOST_LEFT_OUT = 0.1  # of the images, without a warning
TITLE_BAR = 32  # pixels


class _Cancelled(Exception):
    pass


def _work(job: Callable[[Progress], Any], state: TaskState) -> Any:
    shown = ""

    def progress(step: Step) -> None:
        nonlocal shown
        if state.is_interruption_requested():
            raise _Cancelled
        state.set_progress_value(100 * step.fraction)
        if step.message != shown or step.loss is not None or step.pictures:
            shown = step.message
            state.set_status(shown)
            state.set_partial_result(step)

    return job(progress)


def headlined(message: str) -> str:
    """Orange's status bar shows a message's first line, and the rest on a click."""
    return message.replace(". ", ".\n", 1)


class CrackWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """Subclasses start their job in `refresh`, and undo its effects in `reset`."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        skipped = Msg("{}")
        few = Msg("{}")
        seen = Msg("{}")
        download = Msg("Needs a download of {} MB.")

    class Information(OWWidget.Information):
        seen = Msg("{}")
        stand_in = Msg("{}")
        cancelled = Msg("Cancelled.")

    settingsHandler = CopyingHandler()
    opening_size: tuple[int, int] | None = None
    _signalled = False
    _agreed: Weights | None = None  # so that a new input during a download does not ask again

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        follow_width(self.controlArea)
        self.weights_button = QPushButton("Weights", autoDefault=False)
        self.weights_menu = QMenu(self.weights_button)
        self.weights_menu.addAction("Use a Shared Folder…", self._choose_weights_folder)
        self.weights_button.setMenu(self.weights_menu)
        self.weights_button.setToolTip("Use pretrained weights that are not downloaded here.")
        self.buttonsArea.layout().addWidget(self.weights_button)
        self.weights_button.hide()
        self.job_button = gui.button(
            self.buttonsArea, self, "Refresh", self._toggle, autoDefault=False
        )
        self.job_button.setToolTip("Cancel the job, or read the images again.")
        self.download_bar = DownloadBar(self, self._download, self.refresh)

        if self.opening_size:  # a size hint would be cut to two thirds of a laptop's screen
            room = self.screen().availableGeometry().size() - QSize(40, 70)
            self.resize(QSize(*self.opening_size).boundedTo(room))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Qt centres a tall dialog so that its title bar can lie above a laptop's screen.
        lacking = self.screen().availableGeometry().top() + TITLE_BAR - self.geometry().top()
        if lacking > 0 and not event.spontaneous() and not self.isMaximized():
            self.setGeometry(self.geometry().translated(0, lacking))
        # Links are unknown while a widget is made, and their signals wait for the jobs upstream.
        if not self._signalled and self.is_linked("Model"):
            self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        """Forget the result, and empty the outputs."""
        raise NotImplementedError

    def handleNewSignals(self) -> None:
        self._signalled = True
        self.refresh()

    def begin(self) -> None:
        """Cancels the job and clears its messages and results. `refresh` calls it first."""
        self.cancel()
        self.job_button.setText("Refresh")
        self.clear_messages()
        self.download_bar.offer(None)
        self.reset()

    def run(self, job: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """Do `job` in the background, in place of any other, and hand its result to `done`."""
        self._done = done
        self.start(_work, job)
        self.job_button.setText("Cancel")

    def _toggle(self) -> None:
        if self.task is None:
            self.refresh()
        else:
            self._agreed = None
            self.begin()
            self.Information.cancelled()

    def _on_task_done(self, future: Any) -> None:
        self.job_button.setText("Refresh")
        super()._on_task_done(future)
        if (error := future.exception()) is None:
            self._done(future.result())
        elif isinstance(error, ConsentNeeded):
            self.ask_to_download(error.weights)
        else:
            self._agreed = None

    def ask_to_download(self, weights: Weights) -> None:
        """Asks the user for consent; the widget refreshes once the weights have arrived."""
        if weights == self._agreed:
            self._download(weights)
        else:
            self.download_bar.offer(weights)
            self.Warning.download(weights.megabytes)

    def _download(self, weights: Weights) -> None:
        def done(_path: object) -> None:
            self._agreed = None
            self.refresh()
            DownloadBar.announce(weights)

        self._agreed = weights
        self.Warning.download.clear()
        self.download_bar.offer(None)
        self.run(partial(fetch, weights, None), done)

    def on_done(self, result: Any) -> None:
        """Orange forbids starting a job from here, so results are handed on just after it."""

    def on_partial_result(self, step: Step) -> None:
        pass

    def on_exception(self, error: BaseException) -> None:
        if isinstance(error, WeightsUnavailable):
            self.weights_button.show()
        if isinstance(error, ConsentNeeded):
            return  # a question follows
        if message := explained(error):
            self.Error.failed(headlined(message))
        else:
            log.error("A job failed", exc_info=error)
            self.Error.failed(f"{type(error).__name__}: {error}")

    def show_skipped(self, skipped: Sequence[Skipped]) -> None:
        if skipped:
            lines = listed([f"{item.path}: {item.reason}" for item in skipped])
            self.Warning.skipped(f"{counted(len(skipped), 'image')} could not be read.\n{lines}")

    def show_seen(self, count: int, used: int, detector: Detector | None) -> None:
        if count and detector:
            group = self.Warning if count > MOST_LEFT_OUT * (count + used) else self.Information
            group.seen(headlined(describe_seen(count, used, detector)))

    def show_shortage(self, cracked: np.ndarray) -> None:
        """Warns if the figures rest on too few images, whose labels are `cracked`."""
        if shortage := describe_shortage(cracked):
            self.Warning.few(headlined(shortage))

    def is_linked(self, channel: str) -> bool:
        """Whether this input has a link. Orange sends None both for an empty link and for none."""
        return any(link.sink_channel.name == channel for link in links_into(self))

    def located(self, data: Table | None) -> Table | None:
        """`data`, with a spreadsheet's relative paths starting from that spreadsheet's folder."""
        return located(self, data)

    def report_facts(self, title: str, facts: Mapping[str, object]) -> None:
        self.report_items(title, [(html.escape(k), html.escape(str(v))) for k, v in facts.items()])

    def _choose_weights_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder with Weights"):
            use_shared_folder(folder)
            self.refresh()

    def onDeleteWidget(self) -> None:
        self.shutdown()
        self.download_bar.offer(None)
        for loader in self.findChildren(PictureLoader):
            loader.close()
        super().onDeleteWidget()
