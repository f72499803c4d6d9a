"""The Crack Analysis category of Orange's toolbox."""

from pathlib import Path

from ..networks.weights import ask_before_large_downloads

NAME = "Crack Analysis"
DESCRIPTION = "Find, sort and measure cracks in photographs of concrete."
ICON = "icons/Category.svg"
BACKGROUND = "#D9CDBB"
PRIORITY = 1001

WIDGET_HELP_PATH = ((str(Path(__file__).parent.parent / "help" / "index.html"), None),)

# Called on import, because a workflow may use a saved model without any of the add-on's widgets.
ask_before_large_downloads()
