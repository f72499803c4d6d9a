"""What commands show in the terminal."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from tqdm import tqdm

from ..detection.comparison import Comparison
from ..detection.intervals import Estimate
from ..detection.metrics import describe_shortage
from ..progress import Progress, Step


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar, if the output is a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def progress(step: Step) -> None:
            if not bar.disable:
                bar.set_description_str(step.message, refresh=False)
                bar.update(min(step.fraction, 1) - bar.n)

        yield progress


def _with_interval(estimate: Estimate) -> str:
    value, low, high = estimate
    return f"{value:.3f}" + (f" ({low:.3f} to {high:.3f})" if low == low else "")


def print_figures(estimates: Mapping[str, Estimate]) -> None:
    """Prints each known figure with its interval, on one line."""
    known = {name: e for name, e in estimates.items() if e.value == e.value}
    print(", ".join(f"{name} {_with_interval(e)}" for name, e in known.items()))


def print_comparison(comparison: Comparison) -> None:
    """Prints a table of the figures before and after training."""
    print(f"{comparison.title}:")
    for title, before, after in (("", "before", "after"), *comparison.rows()):
        print(f"  {title:32}{before:>7}{after:>7}")


def print_certainty(cracked: np.ndarray) -> None:
    """What follows figures that rest on images with these labels."""
    print("In brackets: 95 % confidence intervals, which take the images as independent.")
    if shortage := describe_shortage(cracked):
        print(shortage, file=sys.stderr)
