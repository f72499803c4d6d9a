"""The `orange-cracks` command. The work is in `commands`, imported only when needed."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from .commands.arguments import argument_parser
from .errors import explained


def main(arguments: Sequence[str] | None = None) -> int:
    """0 on success, 3 if images were skipped, 1 or 2 on any other failure."""
    options = argument_parser().parse_args(arguments)
    module, name = options.run
    if isinstance(sys.stdout, io.TextIOWrapper):  # an old console may lack some letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # Looking for garbage among torch's million objects would take a second of every command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Nothing is compiled, so torch can do without Triton, which would list those objects as leaks.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    try:
        return getattr(importlib.import_module(f"{__package__}.commands.{module}"), name)(options)
    except Exception as error:
        if (message := explained(error)) is None:
            raise
        print(f"orange-cracks: {message}", file=sys.stderr)
    except KeyboardInterrupt:
        print("orange-cracks: cancelled.", file=sys.stderr)
    return 1
