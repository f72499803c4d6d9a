"""survey.json: saved whole, opened anywhere, and refused when it is not sound."""

import datetime
import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from orangecontrib import cracks
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.measuring.findings import runs_of
from orangecontrib.cracks.reporting.masks import mask_of
from orangecontrib.cracks.reporting.sheets import crack_columns
from orangecontrib.cracks.survey import edits, known_folders
from orangecontrib.cracks.survey.survey_file import MOST_BYTES, read_survey

from .support import Page, rows, run, save, scratch, sound, two_cracks
from .surveys import edited, findings_of, retag, row_of

HOSTILE = '=<script>"Nguyễn 桥\\'
RESULTS = ("cracks.csv", "images.csv", "other_defects.csv", "report.html")


def photographs(root):
    save(root / "pier" / "two.jpg", two_cracks(), quality=95)
    save(root / "deck" / "clean.png", sound(3, 300))
    save(root / "deck" / "border.png", np.pad(two_cracks()[:, :450], ((0, 0), (0, 300), (0, 0))))
    (root / "deck" / "empty.jpg").touch()
    return root


def reviewed(root):
    """A survey in which every field of a review is used."""
    survey = cracks.inspect(root, mm_per_pixel=0.1, structure=HOSTILE, standard="aashto")
    wide, thin = (graded.crack for graded in survey.assessed[3].cracks)
    corners = [(0, 0), (900, 40), (900, 560), (0, 600)]
    for change, *given_ in (
        (edits.gauging, wide, 0.9),
        (edits.rejecting, [thin]),
        (edits.tracing, [[400, 100], [480, 400]]),
        (edits.excluding, [0, 0, 900, 80]),
        (edits.scaling, cracks.rectangle_scale(corners, 90, 60)),
        (edits.noting, HOSTILE),
        (edits.marking, True),
    ):
        survey = edited(survey, 3, change, *given_, by=HOSTILE)
    return survey


@pytest.fixture
def job(tmp_path):
    cracks.export(reviewed(photographs(tmp_path / "job" / "photos")), tmp_path / "job" / "out")
    return tmp_path / "job"


def same_files(one, other, names=RESULTS):
    return all((one / name).read_bytes() == (other / name).read_bytes() for name in names)


def test_a_saved_survey_is_whole(job):
    opened = cracks.open_survey(job / "out")
    assert opened.missing == {} and opened.heading.structure == HOSTILE
    assert set(opened.assessed[3].review.literal()) >= {"gauges", "scale", "traced", "defects"}
    cracks.export(opened, job / "again")
    masks = [f"masks/{p.photograph.name}.png" for p in opened.assessed.values()]
    assert same_files(job / "out", job / "again", [*RESULTS, "survey.json", *masks])
    assert str(job) not in (job / "out" / "survey.json").read_text("utf-8")


def test_the_report_after_a_move_needs_no_network(job, tmp_path):
    moved = job.rename(tmp_path / "elsewhere")
    code = (
        "import sys; from orangecontrib.cracks.cli import main; status = main(sys.argv[1:]); "
        "assert 'torch' not in sys.modules; sys.exit(status)"
    )
    words = ["report", moved / "out" / "survey.json", "-o", tmp_path / "again"]
    empty = {name: str(tmp_path / name) for name in ("ORANGE_CRACKS_CACHE", "XDG_STATE_HOME")}
    subprocess.run([sys.executable, "-c", code, *words], check=True, env=os.environ | empty)
    assert same_files(moved / "out", tmp_path / "again")
    assert HOSTILE in Page(tmp_path / "again" / "report.html").text


def test_the_survey_s_folder_moved_alone(job, tmp_path, capsys):
    moved = (job / "out").rename(tmp_path / "out")
    assert run("report", moved, "-o", tmp_path / "here") == 0
    assert same_files(moved, tmp_path / "here")
    known_folders.folders_file().unlink()  # as on another computer
    assert run("report", moved, "-o", tmp_path / "there") == 3
    assert "pier/two.jpg: it is no longer there" in capsys.readouterr().err
    assert same_files(moved, tmp_path / "there", RESULTS[:2])
    assert "3 photographs missing or changed" in Page(tmp_path / "there" / "report.html").text
    assert run("report", moved, "-o", tmp_path / "there", "--photographs", job) == 0
    assert same_files(moved, tmp_path / "there")


def test_a_photograph_is_known_by_its_pixels(job):
    two, clean = job / "photos" / "pier" / "two.jpg", job / "photos" / "deck" / "clean.png"
    retag(two)
    assert cracks.open_survey(job / "out").missing == {}
    again = cracks.inspect(job / "photos", reviews=read_survey(job / "out"))
    assert again.assessed[3].review.note == HOSTILE
    Image.open(clean).save(job / "photos" / "renamed.bmp")
    save(clean, sound(4, 300))
    two.rename(job / "photos" / "IMG_1.jpg")
    assert cracks.open_survey(job / "out").missing_texts() == [
        "deck/clean.png: it has changed since it was inspected",
        "pier/two.jpg: it is no longer there",
    ]
    found = cracks.open_survey(job / "out", job / "photos")
    assert found.missing == {} and found.photographs[1].path.endswith("renamed.bmp")
    cracks.export(found, job / "again")
    assert same_files(job / "out", job / "again", [*RESULTS, "masks/pier/two.jpg.png"])
    assert cracks.open_survey(job / "again").missing == {}


def test_report_takes_other_limits_and_fields(job):
    words = "--limit", 0.02, "--inches", "--inspector", "B. Other"
    assert run("report", job / "out", "-o", job / "again", *words) == 0
    assert rows(job / "again" / "cracks.csv")[0]["band"] == "over 0.02 in"
    text = Page(job / "again" / "report.html").text
    assert "B. Other" in text and HOSTILE in text


def test_a_limit_is_in_millimetres_whatever_the_survey_shows(tmp_path):
    save(tmp_path / "photos" / "a.png", two_cracks())
    cracks.export(cracks.inspect(tmp_path / "photos", mm_per_pixel=0.1, unit="in"), tmp_path / "a")
    assert run("report", tmp_path / "a", "-o", tmp_path / "b", "--limit", 0.508) == 0
    assert rows(tmp_path / "b" / "cracks.csv")[0]["band"] == "over 0.02 in"


def test_report_spoils_no_export(job, capsys):
    before = shutil.copytree(job / "out", job / "before")
    cracks.export(cracks.inspect(job / "photos", date=datetime.date(2027, 1, 4)), job / "other")
    assert run("report", job / "other", "-o", job / "out") == 1
    shutil.rmtree(job / "photos")
    assert run("report", job / "out", "-o", job / "out") == 1
    assert "would lose pictures" in capsys.readouterr().err and same_files(before, job / "out")


def test_no_command_overwrites_reviews(job, capsys):
    before = (job / "out" / "survey.json").read_bytes()
    assert run("inspect", job / "photos", "-o", job / "out") == 1
    assert "holds reviews that would be lost" in capsys.readouterr().err
    assert run("merge", job / "out", job / "out", "-o", job / "out") == 1
    assert run("report", job / "out", "-o", job / "out") == 0
    assert (job / "out" / "survey.json").read_bytes() == before
    assert run("inspect", job / "photos", "-o", job / "new", "--reviews", job / "out") == 3
    assert rows(job / "new" / "images.csv")[-1]["reviewed"] == "yes"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode(tmp_path):
    save(tmp_path / os.fsdecode(b"caf\xe9") / os.fsdecode(b"\xff.png"), two_cracks())
    survey = cracks.inspect(tmp_path)
    cracks.save_survey(survey, tmp_path / "a.json")
    json.loads((tmp_path / "a.json").read_text("utf-8"))
    opened = cracks.open_survey(tmp_path / "a.json")
    assert (opened.photographs, opened.missing) == (survey.photographs, {})


@given(st.integers(1, 9), st.integers(1, 9), st.randoms(use_true_random=False))
def test_a_mask_survives_as_runs(height, width, random):
    mask = np.array([random.random() < 0.5 for _ in range(height * width)]).reshape(height, width)
    found = replace(findings_of([]), shape=mask.shape, mask_runs=runs_of(mask))
    assert np.array_equal(found.mask(), mask)


@functools.cache
def specimen():
    root = scratch()
    cracks.save_survey(reviewed(photographs(root / "photos")), root / "survey.json")
    return root / "survey.json"


def changed(change):
    record = json.loads(specimen().read_bytes())
    change(record)
    (path := specimen().with_name("changed.json")).write_text(json.dumps(record))
    return path


def last(record):
    return record["photographs"][-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r.update(version=99, more=1), "newer Orange3-Cracks"),
        (lambda r: r.update(format="other"), "another format"),
        (lambda r: r.update(folder="/etc"), "not relative"),
        (lambda r: r["standard"].update(limits=[2, 1]), "do not rise"),
        (lambda r: last(r)["review"].update(rejectd=[]), "unknown field `rejectd`"),
        (lambda r: last(r)["review"].update(rejected=[[[0, 0], [10**8, 0]]]), "too long"),
        (lambda r: last(r)["findings"].update(shape=[10**5, 10**5]), "4, it is too large"),
        (lambda r: last(r)["findings"].update(mask_runs="/////w=="), "mask is damaged"),
        (lambda r: last(r)["findings"]["cracks"][0].update(stations=""), "stations"),
        (lambda r: last(r).pop("drawn"), "not measured"),
        (lambda r: last(r).pop("findings"), "no findings"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(change, cause):
    with pytest.raises(CrackError, match=cause):
        read_survey(changed(change))


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x04K\x01.", b'{"a":' * 10**5, b"[" * 10**7])
def test_other_files_are_refused(tmp_path, content, capsys):
    (tmp_path / "survey.json").write_bytes(content)
    assert run("report", tmp_path, "-o", tmp_path / "out") == 1
    assert "is damaged, or is not a survey" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "survey.json").open("wb") as file:
        file.truncate(20 * MOST_BYTES)
    with pytest.raises(CrackError, match="too large"):
        read_survey(tmp_path)


def test_a_survey_too_large_to_open_again_still_gets_its_report(tmp_path, monkeypatch):
    survey = read_survey(specimen())
    monkeypatch.setattr("orangecontrib.cracks.survey.survey_file.MOST_VALUES", 50)
    with pytest.raises(CrackError, match="over 50 values"):
        read_survey(specimen())
    with pytest.raises(CrackError, match="in parts"):
        cracks.export(survey, tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {*RESULTS, "masks"}


def test_a_file_that_an_editor_saved_again():
    text = json.dumps(json.loads(specimen().read_bytes()), indent=2, sort_keys=True)
    (path := specimen().with_name("edited.json")).write_text(text, "utf-8-sig", newline="\r\n")
    assert read_survey(path).reviews == read_survey(specimen()).reviews


def test_a_file_s_names_and_addresses_lead_nowhere(tmp_path):
    def change(record):
        last(record).update(name="../../escaped", path="http://127.0.0.1:9/a.jpg")

    survey = cracks.export(cracks.open_survey(changed(change)), tmp_path / "a" / "b" / "out")
    assert "fetches nothing" in survey.missing[3]
    written = [path for path in tmp_path.rglob("*.png") if path.is_file()]
    assert len(written) == 3 and all("masks" in path.parts for path in written)


def places_in(value):
    """Each container and key, but of a long list only the first few."""
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


ODD = [None, True, 0, -1, 0.5, 1e-300, 1e300, 10**7, 2**70, "", "x", "AAAA", [], [[]], [0], {}]


def refused_or_usable(path):
    try:
        survey = read_survey(path)
    except CrackError:
        return
    for photo in survey.assessed.values():
        assert row_of(photo)["verdict"]
        if np.prod(photo.findings.shape) < 10**6:
            assert mask_of(photo).size == photo.findings.shape[::-1]
        for graded in photo.lines:
            assert all(photo.size_texts(graded, "mm"))
        for graded in photo.cracks:
            assert [column.value(photo, graded) for column in crack_columns("mm")]


@settings(max_examples=400)
@given(st.randoms(use_true_random=False))
def test_any_changed_value_is_refused_or_usable(random):
    def change(record):
        part = random.choice([record, last(record), last(record)["review"]])
        holder, key = random.choice(list(places_in(part)))
        holder[key] = random.choice(ODD)

    refused_or_usable(changed(change))


@settings(max_examples=200)
@given(st.randoms(use_true_random=False))
def test_any_damaged_bytes_are_refused_or_usable(random):
    content = bytearray(specimen().read_bytes())
    for _ in range(random.randint(1, 4)):
        content[random.randrange(len(content))] = random.choice(b'09AZaz+/",:[]{}.-e\0\xff')
    (path := specimen().with_name("damaged.json")).write_bytes(content)
    refused_or_usable(path)


def test_a_copy_of_the_job_opens_its_own_photographs(job, tmp_path):
    copy = shutil.copytree(job, tmp_path / "copy")
    (copy / "photos" / "deck" / "clean.png").unlink()
    assert list(cracks.open_survey(copy / "out").missing) == [1]
