"""Pictures of which a part holds no data."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.no_data import border_of, surface_in
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.measuring.jobs import grey_of
from orangecontrib.cracks.measuring.quality import Quality
from orangecontrib.cracks.survey.inspection import inspect, photographs_in

from .support import DATA, camera, detector, needs_data, planted, rows, run, save, sound

SHAPE = 480, 640


def concrete():
    return sound(6, SHAPE[1])[: SHAPE[0]]


def ragged():
    """An island with a frayed edge."""
    y, x = np.indices(SHAPE)
    angle, radius = np.arctan2(y - 240, x - 320), np.hypot(y / 240 - 1, x / 320 - 1)
    return radius < 0.78 + 0.05 * np.sin(9 * angle) + 0.02 * np.sin(41 * angle)


def framed():
    return np.pad(np.ones(np.subtract(SHAPE, 12), bool), 6)


def cut(pixels, seen, level):
    return np.where(seen[..., None], pixels, np.uint8(level))


def in_every_form(folder, pixels, seen):
    for level in (0, 255):
        save(folder / f"{level}.png", cut(pixels, seen, level))
        save(folder / f"{level}.jpg", cut(pixels, seen, level), quality=90)
    save(folder / "alpha.png", np.dstack([cut(pixels, seen, 0), seen * np.uint8(255)]))
    with tifffile.TiffWriter(folder / "mask.tif") as writer:
        writer.write(cut(pixels, seen, 90))
        writer.write(seen, photometric="mask", subfiletype=4)
    return sorted(path.name for path in folder.iterdir())


def assessed(folder, names):
    found = inspect(builtin_detector(), photographs_in(folder, names)).assessed
    return [found[number] for number in range(len(names))]


@pytest.mark.parametrize("outline", [ragged, framed])
def test_a_border_is_no_crack_no_fault_and_no_surface(tmp_path, outline):
    names = in_every_form(tmp_path, concrete(), outline())
    save(tmp_path / "whole.png", concrete())
    whole, *others = assessed(tmp_path, ["whole.png", *names])
    assert whole.findings.quality.covered == 1
    for photo in others:
        quality = photo.findings.quality
        assert (photo.verdict, photo.findings.flagged) == ("none found", False)
        assert quality.covered == pytest.approx(outline().mean(), abs=0.025)
        assert quality.finest == pytest.approx(whole.findings.quality.finest, abs=0.2)


def test_a_detector_that_never_saw_a_border_takes_none_for_a_crack(tmp_path):
    names = in_every_form(tmp_path, concrete(), ragged())
    assert max(score(detector(), [tmp_path / name for name in names]).values) < detector().threshold


def test_a_crack_that_runs_into_the_border_keeps_its_size(tmp_path):
    pixels, seen = planted(concrete(), 320, 240, 1.57, 600, 5), np.zeros(SHAPE, bool)
    seen[100:380, 60:580] = True
    names = in_every_form(tmp_path, pixels, seen)
    save(tmp_path / "cropped.png", pixels[100:380, 60:580])
    cropped, *others = (p.findings.cracks for p in assessed(tmp_path, ["cropped.png", *names]))
    for (crack,) in others:
        assert crack.length == pytest.approx(cropped[0].length, rel=0.07)
        assert crack.mean_width == pytest.approx(cropped[0].mean_width, rel=0.07)


def fault(pixels):
    surface = surface_in(pixels)
    return Quality.of(grey_of(surface.pixels), surface.missing).fault


def test_bad_light_is_not_taken_for_a_border():
    def lit(gain):
        return np.clip(concrete() * gain, 0, 255).astype(np.uint8)

    slope, spot = np.linspace(0, 1, SHAPE[1])[:, None], np.zeros(SHAPE, bool)
    spot[100:240, 100:240] = True
    assert fault(lit(1 + 3 * slope)) == fault(cut(concrete(), spot, 255)) == "overexposed"
    assert fault(lit(2 * slope - 1.2)) == fault(cut(lit(0.12), ragged(), 0)) == "too dark"
    blurred = ndimage.gaussian_filter(concrete(), (6, 6, 0))
    assert fault(cut(blurred, ragged(), 0)) == "too blurred"
    assert Quality.of(concrete()[..., 0], np.indices(SHAPE)[0] > 20).fault == "too small"


def test_a_crack_is_not_taken_for_a_border_nor_lost_in_one():
    gaping, sunlit = concrete().copy(), concrete().copy()
    gaping[:, 300:350] = 0
    sunlit[:, 300:] = 255
    assert border_of(sunlit) is not None
    assert border_of(gaping) is None
    assert border_of(planted(sunlit, 470, 240, 0.2, 300)) is None


@pytest.mark.parametrize("width", [10, 20, 40, 110])
def test_a_black_crack_that_meets_a_black_border_stays(width):
    y, x = np.indices(SHAPE)
    crack = abs(y - 240 - 20 * np.sin(x / 50)) < width / 2
    missing = border_of(np.pad(cut(concrete(), ~crack, 0), ((40, 40), (40, 40), (0, 0))))
    assert missing[:36].all() and missing[40:-40, 40:-40][crack].mean() < 0.1


def test_shadow_and_glare_clear_nothing(tmp_path):
    lit = np.indices(SHAPE)[1] > 480
    soft = ndimage.gaussian_filter(lit * 1.0, 3)[..., None]
    save(tmp_path / "soft.png", (concrete() * soft).astype(np.uint8))
    for level in (0, 255):
        save(tmp_path / f"{level}.jpg", cut(concrete(), lit, level), exif=camera(ExposureTime=0.01))
    speck = np.pad(np.full((80, 80), 255, np.uint8), ((0, 400), (0, 560)))
    save(tmp_path / "speck.png", np.dstack([concrete(), speck]))
    photos = assessed(tmp_path, ["soft.png", "0.jpg", "255.jpg", "speck.png"])
    faults = [photo.findings.quality.fault for photo in photos]
    assert faults == ["too dark", "too dark", "overexposed", "almost all blank"]


def test_a_heatmap_shows_the_picture_with_its_border(tmp_path):
    save(tmp_path / "in" / "a.png", cut(concrete(), ragged(), 0))
    assert run("detect", tmp_path / "in", "-o", tmp_path / "out", "--heatmaps") == 0
    assert read_image(tmp_path / "out" / "heatmaps" / "a.png.jpg")[:30, :30].max() < 10


@needs_data
def test_real_orthophotos(tmp_path):
    assert run("inspect", DATA / "cases" / "orthophotos", "-o", tmp_path) == 0
    found = {f"orthophotos/{row['image']}": row for row in rows(tmp_path / "images.csv")}
    truth = [row for row in rows(DATA / "cases" / "truth.csv") if row["image"] in found]
    assert len(truth) == 4
    for row in truth:
        length = float(found[row["image"]]["total_length_px"])
        assert length == pytest.approx(float(row["total_length_px"]), rel=0.03)
