"""What the user's environment variables choose: our folders, and the device."""

import os
from pathlib import Path

import platformdirs

DEVICE_VARIABLE = "ORANGE_CRACKS_DEVICE"


def chosen_device() -> str:
    """The name of the device that the user asks for; empty if the choice is left to us."""
    return os.environ.get(DEVICE_VARIABLE, "")


def cache_folder() -> Path:
    """Where results that can be computed again are kept."""
    chosen = os.environ.get("ORANGE_CRACKS_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("orange3-cracks", appauthor=False))


def data_folder() -> Path:
    """Where downloaded weights are kept."""
    chosen = os.environ.get("ORANGE_CRACKS_DATA")
    return Path(chosen or platformdirs.user_data_dir("orange3-cracks", appauthor=False))
