import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter
from PIL.ExifTags import GPS, IFD, Base

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.reporting import report
from orangecontrib.cracks.reporting.export import export
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.assessment import Photograph
from orangecontrib.cracks.survey.inspection import inspect
from orangecontrib.cracks.survey.review import Review

from .support import DATA, Page, camera, needs_data, rows, run, save, scratch, sound, two_cracks

HOSTILE = "=<img src=x onerror=a()>"


@pytest.fixture(scope="module")
def site():
    root = scratch()
    exif = camera(DateTimeOriginal="2024:03:05 14:30:00", FocalLengthIn35mmFilm=50)
    exif[Base.Orientation] = 6
    place = {
        "LatitudeRef": "S",
        "Latitude": (33, 30, 0),
        "LongitudeRef": "E",
        "Longitude": (151, 15, 0),
    }
    exif.get_ifd(IFD.GPSInfo).update({GPS[f"GPS{name}"]: value for name, value in place.items()})
    save(root / "pier" / "turned.jpg", np.rot90(two_cracks()), exif=exif, quality=95)
    save(root / f"{HOSTILE}.png", two_cracks()[:, 450:])
    save(root / "deck" / "clean.png", sound(3, 600))
    save(root / "deck" / "dark.png", sound(4, 600) // 8)
    Image.fromarray(sound(5, 600)).filter(ImageFilter.GaussianBlur(6)).save(
        root / "deck" / "soft.png"
    )
    (root / "deck" / "empty.jpg").touch()
    return root


def by_image(path):
    return {row["image"]: row for row in rows(path)[::-1]}


def test_the_command_without_a_scale(site, tmp_path):
    assert run("inspect", site, "-o", tmp_path, "--structure", HOSTILE) == 3
    images, cracks = by_image(tmp_path / "images.csv"), by_image(tmp_path / "cracks.csv")
    assert {name: row["finding"] for name, row in images.items()} == {
        f"./{HOSTILE}.png": "1 crack",
        "deck/clean.png": "no crack found; the photograph is too coarse to show cracks under 1 px",
        "deck/dark.png": "too dark",
        "deck/soft.png": "too blurred",
        "pier/turned.jpg": "2 cracks",
    }
    assert (images["deck/dark.png"]["verdict"], images["deck/dark.png"]["cracks"]) == (
        "cannot assess",
        "",
    )
    turned, widest = images["pier/turned.jpg"], cracks["pier/turned.jpg"]
    assert [turned[n] for n in ("time", "latitude", "longitude")] == [
        "2024-03-05 14:30:00",
        "-33.5",
        "151.25",
    ]
    assert float(widest["max_width_px"]) == pytest.approx(8, rel=0.1)
    assert float(widest["x"]) == pytest.approx(220, abs=15)
    assert not any(value for name, value in {**turned, **widest}.items() if "mm" in name)
    mask = np.asarray(Image.open(tmp_path / "masks" / "pier" / "turned.jpg.png"))
    assert (mask.shape, set(np.unique(mask))) == (two_cracks().shape[:2], {0, 255})
    assert mask[two_cracks()[..., 1] < 70].mean() > 240
    page = Page(tmp_path / "report.html")
    assert all(link.startswith(("data:image/jpeg", "#")) for link in page.links)
    assert page.text.index("Finding 1: pier/turned.jpg") < page.text.index(
        f"Finding 2: {HOSTILE}.png"
    )
    assert "the file is empty" in page.text.partition("Could not be assessed")[2]


def test_each_photograph_has_its_own_scale(site, tmp_path):
    scales = tmp_path / "scales.csv"
    scales.write_text(
        "\ufeffImage;mm per pixel;distance_m\r\npier\\turned.jpg;;0,1\r\ndeck/clean.png;0,5\r\n"
    )
    assert (
        run("inspect", site, "-o", tmp_path, "--scales", scales, "--inches", "--standard", "aashto")
        == 3
    )
    images = by_image(tmp_path / "images.csv")
    scale = 100 / (50 * np.hypot(600, 900) / 43.267)
    assert float(images["pier/turned.jpg"]["mm_per_pixel"]) == pytest.approx(scale, rel=1e-3)
    assert float(images["pier/turned.jpg"]["max_width_in"]) == pytest.approx(
        8 * scale / 25.4, rel=0.1
    )
    assert images["pier/turned.jpg"]["band"] == "state 2: 0.012 to 0.05 in"
    assert "EXIF" in images["pier/turned.jpg"]["scale_source"]
    assert images["deck/clean.png"]["finding"].startswith("too coarse for a limit of 0.012 in")
    assert images[f"./{HOSTILE}.png"]["band"] == "no scale"


class TestReview:
    @pytest.fixture(autouse=True)
    def first_look(self, tmp_path):
        self.photograph = Photograph("a.png", str(save(tmp_path / "a.png", two_cracks())))
        self.first = inspect(builtin_detector(), [self.photograph]).assessed[0]
        self.wide, self.thin = (graded.crack for graded in self.first.cracks)

    def after(self, review, threshold=1.0):
        found = replace(builtin_detector(), threshold=builtin_detector().threshold * threshold)
        return inspect(
            found, [self.photograph], reviews={self.first.hash: review.literal()}
        ).assessed[0]

    @pytest.mark.parametrize("threshold", [0.5, 1, 2])
    def test_a_rejection_outlives_the_threshold(self, threshold):
        (left,) = self.after(edits.rejecting(self.first, [self.wide]), threshold).cracks
        assert left.crack.length == pytest.approx(self.thin.length, rel=0.03)

    def test_what_was_confirmed_stays_when_the_detector_loses_it(self):
        assert self.after(Review(), 100).verdict == "none found"
        review = edits.gauging(self.first, self.thin, 0.45)
        for threshold in (1, 100):
            first = self.after(review, threshold).cracks[0]
            assert (first.gauge, first.band.title, first.reviewed) == (0.45, "over 0.3 mm", True)
            assert first.crack.length == pytest.approx(self.thin.length, rel=0.03)

    def test_a_traced_crack_is_not_counted_twice(self):
        review = Review(traced=[[self.wide.points[::20].round().astype(int).tolist()]])
        assert [g.reviewed for g in self.after(review).cracks] == [True, False]
        (traced,) = self.after(review, 100).cracks
        assert traced.crack.mean_width == pytest.approx(8, rel=0.1)

    def test_an_excluded_region_cuts_lengths_and_masks(self, tmp_path):
        review = replace(
            edits.marking(self.after(edits.rejecting(self.first, [self.thin])), True),
            excluded=[[0, 0, 900, 300]],
            note=HOSTILE,
        )
        out, reviews = tmp_path / "out", {self.first.hash: review.literal()}
        export(inspect(builtin_detector(), [self.photograph], reviews=reviews), out)
        (crack,) = rows(out / "cracks.csv")
        assert float(crack["length_px"]) == pytest.approx(self.wide.length / 2, rel=0.1)
        mask = read_image(out / "masks" / "a.png.png")
        assert mask[301:, :450].any() and not mask[:300].any() and not mask[:, 450:].any()
        assert rows(out / "images.csv")[0]["note"] == f"'{HOSTILE}"
        text = Page(out / "report.html").text
        assert "Reviewed findings" in text and HOSTILE in text and "Nobody has" not in text

    def test_the_report_keeps_to_its_size(self, tmp_path, monkeypatch):
        monkeypatch.setattr(report, "PICTURE_BYTES", report.PICTURE_BYTES / 40)
        inspection = inspect(builtin_detector(), [self.photograph] * 10)
        report.write_page(inspection, tmp_path / "a.html")
        assert 200_000 < (tmp_path / "a.html").stat().st_size < 25e6 / 40
        save(tmp_path / "a.png", sound(1))
        missing = report.write_page(inspection, tmp_path / "a.html")
        assert list(missing.values()) == ["it has changed since it was inspected"] * 10
        assert not any(link.startswith("data:") for link in Page(tmp_path / "a.html").links)


def test_its_own_output_inside_the_input_is_passed_over(site, tmp_path):
    images = shutil.copytree(site / "pier", tmp_path / "images")
    for _ in range(2):
        assert run("inspect", images, "-o", images / "out", "--mm-per-pixel", 0.1) == 0
        assert len(rows(images / "out" / "images.csv")) == 1


@needs_data
def test_real_sound_concrete_is_seldom_called_cracked(tmp_path):
    assert run("inspect", DATA / "sound", "-o", tmp_path) == 0
    verdicts = [row["verdict"] for row in rows(tmp_path / "images.csv")]
    assert verdicts.count("cracked") <= 2 and verdicts.count("none found") >= 8
