import numpy as np
import pytest
from openpyxl import Workbook

from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.imaging.exif import capture_of
from orangecontrib.cracks.survey.mapping import scale_from
from orangecontrib.cracks.survey.scales import ScaleInput
from orangecontrib.cracks.survey.scales_file import read_scales

from .support import DATA, camera, needs_data, rows, run, save, two_cracks

NAMES = ["pier/a.jpg", "pier/Säule.JPG", "deck/c.jpg", "north/c.jpg", "d.jpg", "deck/d.jpg"]
APS_C = {"FocalLength": 50.0, "FocalPlaneXResolution": 600 / 22.3 * 25.4}
AS_TAKEN = {"ExifImageWidth": 600, "ExifImageHeight": 400}
PHONE = {"FocalLength": 6.9, "FocalLengthIn35mmFilm": 48, **AS_TAKEN}


def values_in(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    return {name: s.value for name, s in read_scales(tmp_path / "a.csv", NAMES, "site").items()}


@pytest.mark.parametrize(
    "text",
    [
        "image,mm_per_pixel\npier/a.jpg,0.1\npier/Säule.JPG,1.5",
        "Image,mm/pixel,Distance (m)\npier/a.jpg,0.1,\npier/Säule.JPG,1.5,",
        "Site 4, spring\n\nImage;Scale [mm/px]\na.jpg;0,1\nsäule.jpg;1,5\n;\n",
        'image,mm_per_pixel,note\na,"0,1","two\nlines, and a comma"\nSa\u0308ule,1.5,12" pipe',
        "image,mm_per_pixel,mm_per_pixel\npier/a.jpg,0.1,\npier/Säule.JPG,,1.5",
        "image,mm_per_pixel\na.jpg,0.1\nimage,mm_per_pixel\nSäule.JPG,1.5",
        "image\tGSD (mm per pixel)\nC:\\Jobs\\PIER\\A.JPG\t0.1\n/jobs/pier/Säule.JPG\t1.5",
        "image,max_width_px,mm_per_pixel\n./pier/a.jpg,3,0.1\nSäule.JPG,2,1.5\ndeck/c.jpg,4,",
    ],
)
def test_a_scales_file_as_people_save_it(tmp_path, text):
    assert values_in(tmp_path, text) == {"pier/a.jpg": 0.1, "pier/Säule.JPG": 1.5}


def test_a_whole_number_beside_a_column_of_numbers(tmp_path):
    text = "image,mm_per_pixel,span\na.jpg,0.5,1\ndeck/c.jpg,2,3\nnorth/c.jpg,none,4"
    assert values_in(tmp_path, text) == {"pier/a.jpg": 0.5, "deck/c.jpg": 2, "north/c.jpg": 0}


def test_a_path_may_begin_above_the_folder(tmp_path):
    text = "image,mm_per_pixel\nSite/d.jpg,0.5\nC:\\Jobs\\site\\deck\\d.jpg,0.2"
    assert values_in(tmp_path, text) == {"d.jpg": 0.5, "deck/d.jpg": 0.2}


def test_a_workbook(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Spring"], ["Image", "Distance (m)", "Span"], ["a.jpg", 3, 1], ["säule", "1,5"]):
        sheet.append(row)
    sheet.append(["d.jpg"])
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "a.xlsx")
    assert read_scales(tmp_path / "a.xlsx", NAMES) == {
        "pier/a.jpg": ScaleInput("distance_m", 3, "a.xlsx"),
        "pier/Säule.JPG": ScaleInput("distance_m", 1.5, "a.xlsx"),
        "d.jpg": ScaleInput("distance_m", 1.5, "a.xlsx"),
    }
    (tmp_path / "a.xlsx").write_text("image,mm_per_pixel")
    with pytest.raises(CrackError, match="not a workbook"):
        read_scales(tmp_path / "a.xlsx", NAMES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,mm_per_pixel\nb.jpg,1", "not among"),
        ("image,mm_per_pixel\ndeck/a.jpg,1", "not among"),
        ("image,mm_per_pixel\nc.jpg,1", "may be deck/c.jpg or north/c.jpg"),
        ("image,mm_per_pixel\na.jpg,wide", "Line 2 .* 'wide' is not a number"),
        ("image,mm_per_pixel\na.jpg,1e200", "not a number from 0.0001 to 1000"),
        ("image,mm_per_pixel\na.jpg,0,2", "more values"),
        ("image,mm_per_pixel,note\na.jpg,1,5", "1,5 may be one number or two"),
        ("image,mm_per_pixel\na.jpg,1\nA.jpg,2", "second"),
        ("image,mm_per_pixel,mm_per_pixel\na.jpg,0.1,0.2", "second"),
        ("image,image,mm_per_pixel\na.jpg,deck/c.jpg,0.1", "two columns"),
        ('image,mm_per_pixel,note\na.jpg,0.1,"pipe\ndeck/c.jpg,0.2,', "Line 2 .* not closed"),
        ('image,mm_per_pixel,note\na.jpg,0.1,"pipe\ndeck/c.jpg,0.2,12"', "Line 2 .* not closed"),
        ("image,px/mm,distance_m\na.jpg,10,", "under 'px/mm'"),
        ("image,mm_per_pixel,Distance (ft)\na.jpg,,10", r"under 'Distance \(ft\)'"),
        ('image,mm_per_pixel,"note\na.jpg,0.1,', "Line 1 .* not closed"),
        ("image,mm_per_pixel,Distance (ft)\na.jpg,,6 ft", "under 'Distance"),
        ("image,mm_per_pixel\nspan2/d.jpg,0.1", "not among"),
        ("image,mm_per_pixel\nC:\\span2\\d.jpg,0.1", "may be d.jpg or deck/d.jpg"),
        ("name,scale\na.jpg,1", "needs the columns"),
    ],
)
def test_an_unclear_scale_is_refused(tmp_path, text, cause):
    with pytest.raises(CrackError, match=cause):
        values_in(tmp_path, text)


def taken_with(tmp_path, tags, shape=(400, 600)):
    pixels = np.zeros(shape, np.uint8)
    return capture_of(save(tmp_path / "a.jpg", pixels, exif=camera(**tags)).read_bytes(), shape)


@pytest.mark.parametrize(
    ("tags", "mm_per_pixel"),
    [
        ({**APS_C, **AS_TAKEN, "Software": "Firmware Version 1.0.2"}, 2950 / 50 * 22.3 / 600),
        ({**PHONE, "Make": "Google", "Software": "HDR+ 1.0", "DigitalZoomRatio": 1.0}, 3.741),
        ({**PHONE, "Make": "Apple", "Software": "17.1", "DigitalZoomRatio": 2.0}, 3.741),
    ],
)
@pytest.mark.parametrize("shape", [(400, 600), (600, 400)])
def test_a_camera_s_own_file_gives_a_scale(tmp_path, tags, shape, mm_per_pixel):
    scale = scale_from(ScaleInput("distance_m", 3, ""), taken_with(tmp_path, tags, shape), shape)
    assert scale.mm_per_pixel == pytest.approx(mm_per_pixel, rel=1e-3)


@pytest.mark.parametrize(
    ("tags", "shape", "cause"),
    [
        (PHONE, (200, 300), "cropped or resized from 600 by 400"),
        (PHONE, (400, 400), "cropped or resized"),
        (PHONE, (800, 1200), "enlarged"),
        ({**PHONE, "Software": "GIMP 2.10"}, (400, 600), "saved by GIMP"),
        ({**PHONE, "ExifImageHeight": 150}, (150, 600), "panorama"),
        ({**PHONE, "Make": "Google", "DigitalZoomRatio": 2.0}, (400, 600), "zoomed"),
        ({**APS_C, **AS_TAKEN, "FocalPlaneXResolution": 1366.0}, (400, 600), "sensor 11 mm wide"),
        ({**APS_C, "FocalPlaneXResolution": 4233.0}, (720, 1280), "seems resized"),
        ({**APS_C, "FocalPlaneXResolution": 4233.0}, (2560, 3840), "seems resized"),
        ({"FocalLength": 50.0}, (400, 600), "no usable focal length"),
        ({**APS_C, "FocalPlaneXResolution": 0.0}, (400, 600), "no usable focal length"),
    ],
)
def test_a_doubtful_lens_gives_no_scale(tmp_path, tags, shape, cause):
    capture, distance = taken_with(tmp_path, tags, shape), ScaleInput("distance_m", 3, "")
    assert cause in scale_from(distance, capture, shape)


def test_the_command_says_which_scales_it_applied(tmp_path, capsys):
    for name in "abc":
        save(tmp_path / "in" / f"{name}.png", two_cracks())
    (tmp_path / "s.csv").write_text("image,mm/px\na,0.2\nb,none")
    options = "--scales", tmp_path / "s.csv", "--mm-per-pixel", "0,1", "--limit", "0,25"
    assert run("inspect", tmp_path / "in", "-o", tmp_path, *options) == 0
    found = rows(tmp_path / "images.csv")
    assert [row["mm_per_pixel"] for row in found] == ["0.2", "", "0.1"]
    assert [row["band"] for row in found] == ["over 0.25 mm", "no scale", "over 0.25 mm"]
    said = capsys.readouterr().out
    assert "Scales applied: 1 (s.csv), 1 (given for all)." in said and "No scale for 1" in said


@pytest.mark.parametrize(
    "words",
    [
        "inspect --mm-per-pixel 1e200",
        "inspect --distance-m 1e-300",
        "inspect --limit nan",
        f"train --seed {10**22}",
        "train --seed -1",
        f"train --epochs {10**22}",
        f"evaluate --repeats {10**22}",
        f"cluster --seed {'9' * 5000}",
    ],
    ids=lambda words: words[:30],
)
def test_an_extreme_value_gets_a_message(tmp_path, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        run(*words.split(), tmp_path, "-o", tmp_path / "out")
    assert f"argument {words.split()[1]}: must be a" in capsys.readouterr().err


@needs_data
def test_edited_and_zoomed_photographs_get_no_scale(tmp_path):
    assert run("inspect", DATA / "cases" / "lenses", "-o", tmp_path, "--distance-m", 3) == 0
    edited, zoomed = rows(tmp_path / "images.csv")
    assert "Photoshop" in edited["finding"] and "zoomed" in zoomed["finding"]
    assert edited["max_width_mm"] == zoomed["max_width_mm"] == ""
