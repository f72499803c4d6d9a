"""How often Crack Compare claims growth where there is none, and how much growth it finds."""

import tempfile
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
from datasets import fullest, other_cameras, parser
from scenes import Camera, developed, survey_of, within
from scipy.spatial import KDTree

from orangecontrib import cracks
from orangecontrib.cracks.changes.comparing import GROWN
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.synthetic.drawn_cracks import crack_path
from orangecontrib.cracks.synthetic.strokes import shade, stroke

SHAPE = 1536, 2048
GROUPS = {  # the second of each were taken on different dates
    "validation": ((390, 422, 473), (626, 639)),
    "test": ((447, 499), (640, 648, 659, 662)),
}


def second_look(wall, random):
    """Another photograph of the wall, in other light, and its camera. A millimetre is a pixel."""
    shape, turn = wall.shape[:2], random.uniform(0, 360)
    centre = np.array(shape[::-1]) / 2 + random.uniform(-30, 30, 2)
    angles = random.uniform(0, 20), turn, random.uniform(-4, 4)
    camera = Camera(shape, centre, random.uniform(0.85, 1.15), *angles, random.uniform(-0.01, 0.01))
    camera = within(camera, shape)
    looks = random.uniform(0.3, 0.8), 2, 1, int(random.integers(70, 93))
    return developed(camera.sees(wall, 1), random, *looks), camera


def compared(earlier, later):
    with tempfile.TemporaryDirectory() as folder:
        first = survey_of(Path(folder, "earlier"), {"a.jpg": earlier})
        return cracks.compare(first, survey_of(Path(folder, "later"), {"b.jpg": later})).cracks


def say(title, counts):
    grown, seen = sum(counts[name] for name in GROWN), counts.total() - counts["not seen"]
    print(f"{title}: {grown} of {seen} grew falsely; {dict(counts)}", flush=True)


def unchanged(paths):
    counts = Counter()
    for seed, path in enumerate(paths):
        wall, random = fullest(path, SHAPE)[0], np.random.default_rng(seed)
        visits = developed(wall, random, 0.01, 0, 0, 97), second_look(wall, random)[0]
        for order in (1, -1):
            counts.update(each.change for each in compared(*visits[::order]))
    say("Warped, relit and compressed", counts)


def real_pairs(data, use):
    for group in GROUPS[use]:
        paths = [next((data / "checking/bridges/images").glob(f"*{n}.*")) for n in group]
        pairs = permutations([path.read_bytes() for path in paths], 2)
        say(group, Counter(each.change for pair in pairs for each in compared(*pair)))


def grown_walls(ground, random):
    """The wall on both visits, and for each drawn crack its true change, middle and width."""
    walls, truth, (height, width) = [ground, ground], [], ground.shape[:2]
    for place, change in enumerate(random.permutation(["longer", "wider"] * 2 + ["unchanged"])):
        middle, length = np.array([width * (place + 1.5) / 7, height / 2]), random.uniform(350, 900)
        path = crack_path(random, middle, random.normal(np.pi / 2, 0.08), length)
        breadth, depth = np.exp(random.uniform(np.log(1.5), np.log(9))), random.uniform(0.6, 0.85)
        then = path[: round(len(path) / 1.2)] if change == "longer" else path
        now = max(breadth + 1, 1.3 * breadth) if change == "wider" else breadth
        for visit, (line, size) in enumerate(((then, breadth), (path, now))):
            cover = stroke((height, width), line, np.full(len(line), size))
            walls[visit] = shade(walls[visit], -depth * cover)
        truth.append((str(change), path, breadth))
    return walls, truth


def rendered(grounds, first_seed):
    counts = Counter()
    for seed, path in enumerate(grounds, first_seed):
        random = np.random.default_rng(seed)
        (before, after), truth = grown_walls(read_image(path), random)
        later, camera = second_look(after, random)
        rows = {}
        for each in compared(developed(before, random), later):
            points = (each.later or each.earlier).graded.crack.points
            rows[each] = KDTree(camera.on_wall(points) if each.later else points)
        for change, line, breadth in truth:
            said = {c.change for c, tree in rows.items() if (tree.query(line)[0] < 12).mean() > 0.1}
            is_right = said == {change} if change == "unchanged" else change in said
            counts[change, is_right] += 1
            if not is_right:
                print(f"  {path.name}: {change} at {breadth:.1f} px was {said or 'not detected'}")
    for change in ("longer", "wider", "unchanged"):
        print(f"Drawn as {change}: {counts[change, True]} right, {counts[change, False]} wrong")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--use", choices=("validation", "test"), default="test")
    arguments.add_argument("--parts", nargs="+", default=["warped", "pairs", "drawn"])
    options = arguments.parse_args()
    is_test = options.use == "test"
    if "warped" in options.parts:
        unchanged(other_cameras(options.data, "bridges", options.use))
    if "pairs" in options.parts:
        real_pairs(options.data, options.use)
    if "drawn" in options.parts:
        rendered(sorted((options.data / "sound").glob("*.jpg"))[is_test::2] * 5, 300 * is_test)
