"""The folders and the device, which the user can choose with environment variables."""

import os
from pathlib import Path

import platformdirs

DEVICE_VARIABLE = "ORANGE_CRACKS_DEVICE"


def chosen_device() -> str:
    """The device named in ORANGE_CRACKS_DEVICE; empty if it is to be chosen automatically."""
    return os.environ.get(DEVICE_VARIABLE, "")


def cache_folder() -> Path:
    """The folder for results that can be computed again. ORANGE_CRACKS_CACHE overrides it."""
    chosen = os.environ.get("ORANGE_CRACKS_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("orange3-cracks", appauthor=False))


def data_folder() -> Path:
    """The folder under which downloaded weights are kept. ORANGE_CRACKS_DATA overrides it."""
    chosen = os.environ.get("ORANGE_CRACKS_DATA")
    return Path(chosen or platformdirs.user_data_dir("orange3-cracks", appauthor=False))
