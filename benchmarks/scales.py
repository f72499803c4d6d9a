"""How exact the scale card's scale is, on rendered photographs of real concrete."""

import tempfile
from pathlib import Path

import numpy as np
from datasets import parser
from rendered import render
from scenes import Camera, card_scene, developed, scale_errors, survey_of, with_card

from orangecontrib.cracks.imaging.reading import decode, read_image

KINDS = {
    "flat": {},
    "tiny": {"shares": (0.04, 0.12)},
    "bent by up to 8 mm": {"most_sag": 8},
    "up to half hidden": {"most_hidden": 0.5},
}
SIZE, RIM = 0.25, 700  # millimetres a pixel; pixels of concrete around the crack's square


def geometry(grounds, count):
    for kind, options in KINDS.items():
        errors, allowed = [], []
        for seed in range(1000, 1000 + count):
            random = np.random.default_rng(seed)
            content, camera = card_scene(grounds[seed % len(grounds)], random, **options)
            if found := scale_errors(decode(content), camera, random):
                errors.append(found[0])
                allowed.append(found[1])
        errors, allowed = np.array(errors), np.array(allowed)
        print(
            f"{kind}: {len(errors)} of {count} give a scale. Lengths anywhere: median",
            f"error {np.median(errors):.1%}, worst {errors.max():.1%};",
            f"{(errors < 0.03).mean():.1%} within 3 %,",
            f"{(errors < allowed).mean():.1%} within the stated range",
            flush=True,
        )


def measured(grounds):
    errors = {"card": [], "typed": []}
    for seed, ground in enumerate(grounds):
        random, side = np.random.default_rng(seed), len(ground)
        width = float(np.exp(random.uniform(np.log(2), np.log(10))))
        content, length = render(ground[:, :side], random, width, random.uniform(-8, 8))
        wall = np.pad(ground[:, :side], ((RIM, RIM), (RIM, RIM), (0, 0)), "reflect")
        wall[RIM:-RIM, RIM:-RIM] = decode(content)
        middle = np.array([1, 1]) * len(wall) / 2 * SIZE
        angles = random.uniform(0, 30), random.uniform(0, 360), random.uniform(-20, 20)
        slanted = Camera(ground.shape[:2], middle, SIZE, *angles, random.uniform(-0.015, 0.015))
        views = {
            "card": with_card(slanted.sees(wall, SIZE), slanted, middle + np.array([0, 95])),
            "typed": Camera(ground.shape[:2], middle, SIZE).sees(wall, SIZE),
        }
        with tempfile.TemporaryDirectory() as folder:
            files = {f"{name}.jpg": developed(view, random) for name, view in views.items()}
            survey = survey_of(Path(folder, "a"), files, scales={"typed.jpg": SIZE})
        for name, photo in zip(errors, survey.assessed.values(), strict=True):
            crack = max(photo.lines, key=lambda graded: graded.length)
            errors[name].append((crack.length / SIZE / length - 1, crack.width / SIZE - width))
    for name, (lengths, widths) in ((name, np.abs(rows).T) for name, rows in errors.items()):
        print(
            f"{name}: {(lengths < 0.03).sum()} of {len(lengths)} lengths within 3 %, median error",
            f"{np.median(lengths):.1%}; the greatest width errs by {widths.mean():.2f} px",
        )


if __name__ == "__main__":
    concrete = list(
        map(read_image, sorted((parser(__doc__).parse_args().data / "sound").glob("*.jpg")))
    )
    geometry(concrete, 40)
    measured(concrete)
