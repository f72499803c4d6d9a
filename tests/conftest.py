import os
import tempfile

import huggingface_hub.constants  # noqa: F401  now, or it would keep a test's HF_HUB_OFFLINE
import pytest
from hypothesis import settings
from PIL import ImageFile

import orangecontrib.cracks.widgets  # noqa: F401  now, so that its asking can be undone below
from orangecontrib.cracks.environment import data_folder
from orangecontrib.cracks.networks import weights
from orangecontrib.cracks.survey import known_folders

# Downloaded weights are kept between runs; caches and Orange's settings are not.
_scratch = tempfile.TemporaryDirectory(prefix="cracks-tests-", ignore_cleanup_errors=True)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["ORANGE_CRACKS_DATA"] = str(data_folder())
os.environ["ORANGE_CRACKS_CACHE"] = os.path.join(_scratch.name, "cracks")
for _name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
    os.environ[_name] = os.path.join(_scratch.name, _name)
if hasattr(os, "geteuid") and os.geteuid() == 0:
    os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # it does not start as root otherwise

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
ImageFile.LOAD_TRUNCATED_IMAGES = True  # as on the canvas, where Image Analytics sets it
weights._asking = False  # nobody is there to click Download


@pytest.fixture(autouse=True)
def _own_journals(monkeypatch, tmp_path):
    """The user's unsaved reviews lie beside the weights, and are none of the tests' business."""
    from orangecontrib.cracks.widgets.crack_measure import journal

    monkeypatch.setattr(journal, "journal_folder", lambda: tmp_path / "unsaved-reviews")
    monkeypatch.setattr(known_folders, "folders_file", lambda: tmp_path / "survey-folders.json")
