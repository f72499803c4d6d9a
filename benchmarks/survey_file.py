"""Time saving and opening a survey of 2,000 reviewed photographs, made of the bridges' findings."""

import tempfile
from dataclasses import replace
from pathlib import Path

from datasets import parser, timed

from orangecontrib import cracks
from orangecontrib.cracks.progress import silent
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.survey.editor import Editor
from orangecontrib.cracks.survey.inspection import reassessed
from orangecontrib.cracks.survey.survey_file import read_survey

PHOTOGRAPHS = 2000


def reviewed(survey):
    editor = Editor({})
    editor.use(survey)
    editor.edit(list(survey.assessed), lambda photo: edits.marking(photo, True))
    return reassessed(survey, survey.photographs, survey.criteria, editor.reviews)


def repeated(survey):
    photos, assessed = list(survey.assessed.values()), {}
    for index in range(PHOTOGRAPHS):
        photo = photos[index % len(photos)]
        named = replace(photo.photograph, name=f"{index}.jpg")
        assessed[index] = replace(photo, photograph=named)
    return replace(survey, photographs=[p.photograph for p in assessed.values()], assessed=assessed)


def main():
    bridges = parser(__doc__).parse_args().data / "checking" / "bridges" / "images"
    survey = repeated(reviewed(cracks.inspect(bridges, mm_per_pixel=0.1)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "survey.json")
        print(f"save: {timed(lambda: cracks.save_survey(survey, path))[1]:.2f} s")
        print(f"size: {path.stat().st_size / 1e6:.0f} MB")
        print(f"read: {timed(lambda: read_survey(path))[1]:.2f} s")
        opened, seconds = timed(lambda: cracks.open_survey(path))
        size = sum(Path(p.path).stat().st_size for p in opened.photographs)
        print(f"read, and check {size / 1e9:.1f} GB of photographs: {seconds:.2f} s")
        print(f"grade: {timed(lambda: opened.grade_all(silent))[1]:.2f} s")


if __name__ == "__main__":
    main()
