"""A survey's files: the tables, the report, the masks, and the survey itself."""

from dataclasses import replace
from pathlib import Path

from ..errors import CrackError
from ..files import PathLike, picture_folder, write_csv
from ..progress import Progress, part, silent
from ..survey.document import Survey
from ..survey.review import Literals
from ..survey.survey_file import FILE_NAME, SurveyTooLarge, read_survey, save_survey
from .masks import write_masks
from .mosaics import membership
from .report import write_page
from .sheets import crack_columns, image_columns, other_defect_columns, rounded

SHEETS = ("cracks.csv", "images.csv", "other_defects.csv", "mosaics.csv")
PAGE = "report.html"


def write_sheets(survey: Survey, folder: Path) -> None:
    """Writes the files in `SHEETS`."""
    unit = survey.criteria.unit
    for name, columns, defects in (
        ("cracks.csv", crack_columns(unit), survey.cracks()),
        ("other_defects.csv", other_defect_columns(unit), survey.other_defects()),
    ):
        write_csv(
            folder / name,
            ["image", *(column.name for column in columns)],
            (
                [photo.photograph.name, *(rounded(column.value(photo, each)) for column in columns)]
                for _, photo, each in defects
            ),
        )
    of_images = image_columns(unit)
    write_csv(
        folder / "images.csv",
        ["image", *(column.name for column in of_images), "score"],
        (
            [p.photograph.name, *(rounded(c.value(p)) for c in of_images), p.findings.score]
            for p in survey.assessed.values()
        ),
    )
    if survey.mosaics or survey.apart:
        write_csv(
            folder / "mosaics.csv", ("image", "element", "mosaic", "apart"), membership(survey)
        )
    else:
        (folder / "mosaics.csv").unlink(missing_ok=True)  # an earlier run's


def write_results(survey: Survey, folder: PathLike, progress: Progress = silent) -> Survey:
    """Writes the tables and the report. Gives the survey with `missing` as the report has it."""
    survey.grade_all(part(progress, 0, 0.1))
    write_sheets(survey, Path(folder))
    return replace(survey, missing=write_page(survey, Path(folder, PAGE), part(progress, 0.1, 1)))


def claim_folder(folder: PathLike, reviews: Literals) -> None:
    """Raises `CrackError` if exporting a survey with these reviews would destroy other work."""
    if (path := Path(folder, FILE_NAME)).exists():
        try:
            earlier = read_survey(path).reviews
        except CrackError as error:
            raise CrackError(f"{error} It would be replaced, so choose another folder.") from error
        if any(reviews.get(key) != literal for key, literal in earlier.items()):
            raise CrackError(f"{path} holds reviews that would be lost. Choose another folder.")
    picture_folder(Path(folder, "masks"))


def _write_the_rest(survey: Survey, folder: PathLike, progress: Progress) -> Survey:
    write_masks(survey, Path(folder, "masks"), part(progress, 0, 0.4))
    return write_results(survey, folder, part(progress, 0.4, 1))


def export(survey: Survey, folder: PathLike, progress: Progress = silent) -> Survey:
    """Writes survey.json, the masks, the tables and the report into `folder`. No network runs.

    Gives the survey with `missing` as the report has it.
    """
    claim_folder(folder, survey.reviews)
    try:
        save_survey(survey, Path(folder, FILE_NAME))  # first, as the rest can be made from it
    except SurveyTooLarge as error:
        _write_the_rest(survey, folder, progress)
        raise CrackError(f"{error} The tables, masks and report were written.") from error
    return _write_the_rest(survey, folder, progress)
