"""Where this computer last saw each survey's photographs.

A survey's file names no absolute path, so this finds them if the file alone has been moved.
"""

import json
from contextlib import suppress
from pathlib import Path

import platformdirs

from ..files import replacing
from .document import Survey

MOST_REMEMBERED = 200


def folders_file() -> Path:
    """Not in the data folder, which a classroom may share."""
    return platformdirs.user_state_path("orange3-cracks", appauthor=False) / "survey-folders.json"


def _key(survey: Survey) -> str:
    return min((photo.hash for photo in survey.assessed.values()), default="")


def _folders() -> dict[str, str]:
    try:
        return dict(json.loads(folders_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def known_folder(survey: Survey) -> str | None:
    """The folder that held the survey's photographs when it was last saved on this computer."""
    return _folders().get(_key(survey))


def remember_folder(survey: Survey, folder: str) -> None:
    """Notes the folder of the survey's photographs. A failure to do so is ignored."""
    key = _key(survey)
    others = [pair for pair in _folders().items() if pair[0] != key]
    with suppress(OSError), replacing(folders_file()) as scratch:
        scratch.write_text(json.dumps(dict([*others, (key, folder)][-MOST_REMEMBERED:])))
