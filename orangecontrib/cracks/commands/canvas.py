"""`canvas`."""

import importlib.util
import os
import sys
from argparse import Namespace
from importlib.resources import files

from ..errors import CrackError


def canvas(_options: Namespace) -> int:
    if not any(map(importlib.util.find_spec, ("PyQt6", "PyQt5"))):
        raise CrackError("Orange needs Qt. Install it with: pip install PyQt6 PyQt6-WebEngine")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & set(
        os.environ
    ):
        raise CrackError("There is no display. Try: orange-cracks demo -o demo")
    from Orange.canvas.__main__ import main

    tutorials = files("orangecontrib.cracks.tutorials").iterdir()
    first = min(str(file) for file in tutorials if file.name.endswith(".ows"))
    return main(["orange-canvas", "--no-welcome", first]) or 0
