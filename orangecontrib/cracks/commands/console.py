"""What commands show in the terminal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tqdm import tqdm

from ..progress import Progress, Step


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def progress(step: Step) -> None:
            if not bar.disable:
                bar.set_description_str(step.message, refresh=False)
                bar.update(min(step.fraction, 1) - bar.n)

        yield progress


def print_figures(figures: Mapping[str, float]) -> None:
    print(", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value == value))
