"""Lengths and widths: against references, on rendered cracks, and in turned photographs."""

import numpy as np
from builtin import bitmap, examined
from datasets import SURFACES, is_for_tuning, parser
from references import readings
from rendered import is_within, render

from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.synthetic.samples import concrete


def references(data):
    found = readings(data / "checking" / "widths.csv")
    thin = found[:, 0] < 2
    half = np.unique(found[:, 4], return_inverse=True)[1] % 2 == 0
    groups = {"All": thin | ~thin, "Under 2 px": thin, "Wider": ~thin}
    for title, rows in {**groups, "Every other place": half, "The rest": ~half}.items():
        true, ours, low, high, _ = found[rows].T
        print(
            f"{title}, {len(true)} profiles: mean error {np.abs(ours - true).mean():.3f} px, "
            f"bias {np.mean(ours - true):+.2f}. The range holds "
            f"{np.mean((low <= true) & (true <= high)):.1%}, is too low for "
            f"{np.mean(high < true):.1%}, and spans {np.median(high - low):.1f} px"
        )


def rendered(data):
    rng = np.random.default_rng(2)
    plain = [concrete(SURFACES[number % 3], number, rng, 1440) for number in range(12)]
    measure_rendered("Generated concrete", plain)
    measure_rendered("sound/", [read_image(path) for path in sorted((data / "sound").iterdir())])


def measure_rendered(title, grounds, count=200):
    rng, results = np.random.default_rng(1), []
    for number, width in enumerate(np.geomspace(2, 20, count)):
        top, left = rng.integers(800, size=2)
        ground = grounds[number % len(grounds)][top : top + 640, left : left + 640]
        content, length = render(ground, rng, width, rng.uniform(0, 180))
        longest = max(examined(content)[0].cracks, key=lambda crack: crack.length, default=None)
        results.append(is_within(longest, length, width) if longest else (False,) * 3)
    print(title, end=". ")
    shares = (*np.mean(results, 0), np.array(results)[:, :2].all(1).mean())
    print(
        "Length {:.1%}, mean width {:.1%}, greatest width {:.1%}, the first two {:.1%}".format(
            *shares
        )
    )


def pairs(_data, count=40):
    rng = np.random.default_rng(4)
    for gaps in ((2, 4), (4, 30)):
        results = []
        for number, width in enumerate(np.geomspace(2, 14, count)):
            ground = concrete(SURFACES[number % 3], number, rng, 512)
            gap = np.exp(rng.uniform(*np.log(gaps)))
            content, length = render(ground, rng, width, rng.uniform(0, 180), gap)
            cracks, allowed = examined(content)[0].cracks, max(0.5, 0.1 * width)
            error = max((crack.max_width for crack in cracks), default=0) - width
            total = sum(crack.length for crack in cracks) / (2 * length)
            results.append((abs(error) <= allowed and abs(total - 1) < 0.1, error < -allowed))
        right, narrow = np.mean(results, 0)
        print(f"Pairs {gaps[0]} to {gaps[1]} px apart: {right:.0%} right, {narrow:.0%} too narrow")


def turned(data):
    """The widest crack's range in an image, its mirror image, and a copy turned by 90 degrees."""
    for name in ("deepcrack", "checking/dam", "checking/asphalt", "checking/bridges"):
        meet, spans = [], []
        for path in sorted((data / name / "images").iterdir()):
            if name == "deepcrack" and is_for_tuning(path.stem.partition("-")[0]):
                continue
            image = read_image(path)
            found = [
                examined(bitmap(i))[0].cracks for i in (image, image[:, ::-1], np.rot90(image))
            ]
            if all(found):
                widest = [max(cracks, key=lambda crack: crack.max_width) for cracks in found]
                low, high = np.transpose([crack.width_range for crack in widest])
                meet.append(low.max() <= high.min())
                spans.append(1 - low[0] / high[0])
        print(
            f"{name}: the ranges meet in {sum(meet)} of {len(meet)}; a range's low end is "
            f"{np.median(spans):.0%} below its high end"
        )


if __name__ == "__main__":
    parts = {job.__name__: job for job in (references, rendered, pairs, turned)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = arguments.parse_args()
    for part in options.parts:
        parts[part](options.data)
