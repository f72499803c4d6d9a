"""Teaching a detector with outlines and reviews, from Python and from the command line."""

import functools
from dataclasses import replace
from unittest.mock import Mock, patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib import cracks
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import from_bytes, load_detector, to_bytes
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.progress import StopAndKeep, silent
from orangecontrib.cracks.survey.survey_file import save_survey
from orangecontrib.cracks.synthetic.ivy_wall import WIDTH, ivy_folder
from orangecontrib.cracks.teaching import checking, fitting, studying
from orangecontrib.cracks.teaching.cells import cells_of
from orangecontrib.cracks.teaching.excerpts import Excerpt
from orangecontrib.cracks.teaching.lessons import CRACK, Outline
from orangecontrib.cracks.teaching.outline_files import lessons_among
from orangecontrib.cracks.teaching.reviews import lessons_of
from orangecontrib.cracks.teaching.suggesting import suggested
from orangecontrib.cracks.teaching.teacher import teach

from .lessons import briefly, is_on_crack, outlined_folder, review_ivy, spoilt
from .support import detector, run, save, sound
from .surveys import findings_of, line, survey_of


@functools.cache
def reviewed_wall():
    return review_ivy(cracks.inspect(find_images(ivy_folder()).subset(np.arange(5))), range(4))


def test_four_reviews_teach_it_that_ivy_is_no_crack():
    trained = teach(lessons_of(reviewed_wall()))
    before, after = trained.comparison.figures["Line F1"]
    assert before < 0.8 and after > 0.9 and not trained.warning
    taught = from_bytes(to_bytes(trained.detector))
    assert taught.name.endswith("taught by 3 photographs")
    assert taught.threshold == builtin_detector().threshold
    assert len(taught.trained_on - builtin_detector().trained_on) == 3
    others = find_images(ivy_folder()).subset(np.arange(6, 9))
    photos = enumerate(cracks.inspect(others, model=taught).assessed.values(), 6)
    right = [[is_on_crack(graded.crack, n) for graded in photo.cracks] for n, photo in photos]
    assert list(map(any, right)) == [True, True, False] and sum(map(all, right)) >= 2


def test_only_reviewed_photographs_teach():
    assert [lesson.name for lesson in lessons_of(reviewed_wall())] == [
        f"wall 0{number}.jpg" for number in (1, 2, 3, 4)
    ]


@briefly
def test_a_seed_fixes_the_result_whatever_the_order():
    lessons = lessons_among(find_images(outlined_folder()).paths)
    first = teach(lessons).new
    assert first == teach(lessons[::-1]).new != teach(lessons, seed=1).new


@pytest.mark.parametrize(
    ("photographs", "after", "fault"),
    [
        (1, (90, 100, 90, 100), ""),
        (1, (83, 100, 83, 100), "may be chance"),
        (2, (83, 100, 83, 100), ""),
        (3, (80, 100, 80, 100), ""),
        (3, (79, 100, 79, 100), "line F1 fell from 0.800 to 0.790"),
        (3, (70, 70, 70, 100), "finds fell from 0.800 to 0.700"),
    ],
)
def test_what_counts_as_worse(photographs, after, fault):
    def attempt(*counts):
        return Mock(counts=counts, is_cleared=False)

    held_back = [Mock(attempt=attempt(80, 100, 80, 100))] * photographs
    with patch.object(checking, "Examiner", lambda _: lambda *_: attempt(*after)):
        found = checking.compare(None, None, held_back, silent).fault
    assert fault in found and bool(fault) == bool(found)


def test_a_worse_model_is_not_handed_on(tmp_path, capsys):
    with spoilt():
        with pytest.warns(UserWarning, match="worse.*overlooks a cracked photograph.*is kept"):
            assert cracks.teach(outlined_folder()) == builtin_detector()
        assert run("train", outlined_folder(), "-o", tmp_path / "a.fcdd") == 0
        assert "--keep-worse" in capsys.readouterr().err
        assert run("train", outlined_folder(), "-o", tmp_path / "b.fcdd", "--keep-worse") == 0
    assert load_detector(tmp_path / "a.fcdd") == builtin_detector()
    assert load_detector(tmp_path / "b.fcdd") != builtin_detector()


@briefly
def test_the_commands_from_a_survey_to_outlines_to_a_model(tmp_path, capsys):
    save_survey(reviewed_wall(), survey := tmp_path / "job" / "survey.json")
    out = tmp_path / "out"
    assert run("outlines", survey, "-o", out) == 0
    assert run("outlines", survey, "-o", out) == 1
    reviews = lessons_of(reviewed_wall())
    paths = find_images(out / "images").paths
    exported = zip(reviews, lessons_among(paths, out / "masks"), lessons_among(paths), strict=True)
    for lessons in exported:
        review, mask, labelme = (lesson.outline((768, WIDTH)).labels for lesson in lessons)
        assert np.array_equal(review, mask)
        assert (review != labelme).sum() <= 0.25 * np.count_nonzero(review)
    first, second = tmp_path / "first.fcdd", tmp_path / "second.fcdd"
    assert run("train", survey.parent, "-o", first, "--keep-worse") == 0
    assert "Line F1" in capsys.readouterr().out
    images, masks = outlined_folder() / "images", outlined_folder() / "masks"
    options = "--masks", masks, "--model", first, "--keep-worse"
    assert run("train", images, "-o", second, *options) == 0
    assert load_detector(second).name.endswith("taught by 6 photographs")
    for taken in (first, masks / "0.png", images / "0.png"):
        assert run("train", images, "-o", taken, *options) == 1
        assert "is an input" in capsys.readouterr().err
    assert run("train", survey, "-o", second, "--epochs", 3) == 1
    assert "--epochs does not apply" in capsys.readouterr().err


def test_what_cannot_teach_is_refused(tmp_path):
    lessons = lessons_among(find_images(outlined_folder()).paths)
    with pytest.raises(CrackError, match=r"at least 2 different.*has 1"):
        teach([lessons[0], replace(lessons[0], name="a copy")])
    with pytest.raises(CrackError, match="cannot learn from outlines"):
        teach(lessons, detector())
    for number in range(2):
        save(tmp_path / "images" / f"{number}.png", sound(number))
        save(tmp_path / "masks" / f"{number}.png", np.zeros((256, 256), bool))
    with pytest.raises(CrackError, match="None of these photographs has an outlined crack"):
        cracks.teach(tmp_path)


@briefly
def test_an_unreadable_lesson_is_listed_and_the_work_is_bounded():
    lessons = lessons_among(find_images(outlined_folder()).paths)
    gone = replace(lessons[0], name="gone", path="gone.jpg", priority=1)
    with patch.multiple(studying, MOST_WORK=1, FEWEST=3):
        trained = teach([*lessons, gone])
    record = trained.new.training
    assert [item.path for item in trained.skipped] == ["gone.jpg"]
    assert len(record["taught_by"]) + record["held_back_images"] == 3 < len(lessons)


def test_stopping_keeps_the_model_and_still_checks_it():
    fractions = []

    def progress(step):
        fractions.append(step.fraction)
        if step.loss is not None:
            raise StopAndKeep

    trained = teach(lessons_among(find_images(outlined_folder()).paths), progress=progress)
    assert trained.new.training["steps"] == 1 < fitting.STEPS and trained.comparison
    assert trained.new.training["stopped_early"]
    assert fractions == sorted(fractions) and fractions[-1] <= 1


@given(st.integers(20, 300), st.integers(20, 300), st.integers(0, 10**6))
def test_cells_hold_their_greatest_pixel(height, width, seed):
    plane = np.zeros((height, width), np.uint8)
    plane[row := seed % height, column := seed // 1000 % width] = 7
    cells = cells_of(plane)
    assert cells.shape == (-(-height // 16), -(-width // 16))
    assert cells[row // 16, column // 16] == cells.sum() == 7


@given(st.integers(100, 1500), st.integers(100, 1500), st.floats(0, 1), st.floats(0, 1))
def test_an_excerpt_is_small_and_holds_the_crack(height, width, x, y):
    labels = np.zeros((height, width), np.uint8)
    top, left = int(y * (height - 30)), int(x * (width - 30))
    labels[top : top + 30, left + 10 : left + 13] = CRACK
    excerpt = Excerpt.of(labels[..., None], Outline(labels), 40_000)
    assert excerpt.labels.size < 50_000 and excerpt.labels.sum() == labels.sum()
    assert np.abs((excerpt.centres + excerpt.corner).mean(0) - (left + 11, top + 15)).max() < 3


def test_the_doubtful_photograph_is_suggested_first():
    long, short = line((0, 0), (800, 0)), line((0, 0), (300, 0))
    doubtful = findings_of([], [short], pixel_hash="doubtful")
    survey = survey_of(clean=[], sure=[replace(long, score=20.0)], doubtful=doubtful)
    assert suggested(survey) == [2, 1, 0]
