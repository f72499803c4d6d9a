"""Loading pictures on demand in a background thread, with a cache of limited size."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from AnyQt.QtCore import QObject, Qt, pyqtSignal
from AnyQt.QtGui import QImage

from ...errors import CrackError
from ...imaging.reading import read_image, thumbnail
from ...progress import Progress, Step

log = logging.getLogger(__name__)


def to_qimage(pixels: np.ndarray) -> QImage:
    """A QImage copy of 8-bit RGB or RGBA pixels, (height, width, 3 or 4)."""
    height, width, channels = pixels.shape
    if channels == 4:
        source, fast = QImage.Format_RGBA8888, QImage.Format_ARGB32_Premultiplied
    else:
        source, fast = QImage.Format_RGB888, QImage.Format_RGB32
    data = pixels.tobytes()
    return QImage(data, width, height, width * channels, source).convertToFormat(fast)


def plain_thumbnail(side: int) -> Callable[[str, Progress], QImage]:
    """A function for `PictureLoader.use` that loads a thumbnail, `side` pixels on its long side."""
    return lambda path, _progress: to_qimage(thumbnail(read_image(path), side))


class _Outdated(Exception):
    pass


class PictureLoader(QObject):
    """Makes pictures in a background thread, newest request first, and caches `most` of them."""

    loaded = pyqtSignal()
    _made = pyqtSignal(object, object, object)

    def __init__(self, parent: QObject, most: int) -> None:
        super().__init__(parent)
        self._most = most
        self._make: Callable[[Any, Progress], Any] | None = None
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._asked: set[Hashable] = set()
        self._waiting: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(1)
        self._made.connect(self._keep, Qt.QueuedConnection)

    def use(self, make: Callable[[Any, Progress], Any] | None) -> None:
        """Empty the cache, and from now on make each picture with `make(key, progress)`."""
        with self._lock:
            self._make = make
            self._waiting.clear()
        self._kept.clear()
        self._asked.clear()

    def get(self, key: Hashable) -> Any:
        """The picture for `key`, or the exception that making it raised. Never blocks.

        Returns None if the picture is not ready. It is then requested, and `loaded` is emitted when
        it arrives.
        """
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        with self._lock:
            if key in self._waiting:
                self._waiting.move_to_end(key)
            elif key not in self._asked and self._make:
                self._asked.add(key)
                self._waiting[key] = self._make
                if len(self._waiting) > self._most:  # the oldest has scrolled out of sight
                    self._asked.discard(self._waiting.popitem(last=False)[0])
                self._pool.submit(self._make_newest)
        return None

    def _make_newest(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            key, make = self._waiting.popitem()

        def progress(_step: Step) -> None:
            if make is not self._make:
                raise _Outdated

        try:
            self._made.emit(make, key, make(key, progress))
        except _Outdated:
            pass
        except Exception as error:
            if not isinstance(error, CrackError):
                log.exception("A picture could not be made")
            self._made.emit(make, key, error.with_traceback(None))

    def _keep(self, make: object, key: Hashable, result: object) -> None:
        if make is self._make:
            self._asked.discard(key)
            self._kept[key] = result
            if len(self._kept) > self._most:
                self._kept.popitem(last=False)
            self.loaded.emit()

    def close(self) -> None:
        self.use(None)
        self._pool.shutdown(cancel_futures=True)
