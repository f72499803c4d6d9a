"""`canvas`."""

import importlib.util
import os
import sys
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from ..environment import data_folder
from ..errors import CrackError
from ..files import numbered_names, replacing


def copy_of_first_tutorial() -> Path:
    """Saving must change neither the installed tutorial nor work saved from it earlier."""
    shipped = files("orangecontrib.cracks.tutorials").iterdir()
    first = min(Path(str(file)) for file in shipped if file.name.endswith(".ows"))
    content = first.read_bytes()
    paths = numbered_names(data_folder() / "workflows" / first.name)
    path = next(p for p in paths if not p.exists() or p.read_bytes() == content)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def canvas(_options: Namespace) -> int:
    if not any(map(importlib.util.find_spec, ("PyQt6", "PyQt5"))):
        raise CrackError("Orange needs Qt. Install it with: pip install PyQt6 PyQt6-WebEngine")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & set(
        os.environ
    ):
        raise CrackError("There is no display. Try: orange-cracks demo -o demo")
    from Orange.canvas.__main__ import main

    return main(["orange-canvas", "--no-welcome", str(copy_of_first_tutorial())]) or 0
