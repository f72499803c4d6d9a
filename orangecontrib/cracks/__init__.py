"""Find, sort and measure cracks in photographs of concrete.

from orangecontrib import cracks

survey = cracks.inspect("photographs", mm_per_pixel=0.1)
cracks.export(survey, "results")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import *  # noqa: F403

__all__ = [  # noqa: F405
    "CrackError",
    "RunOptions",
    "Survey",
    "calibrate",
    "cluster",
    "compare",
    "detect",
    "export",
    "export_changes",
    "export_outlines",
    "inspect",
    "load_detector",
    "merge",
    "mosaic",
    "open_survey",
    "rectangle_scale",
    "save_detector",
    "save_survey",
    "teach",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that Orange and `--help` do not wait for NumPy and SciPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
