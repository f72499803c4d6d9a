"""The reviews that a workflow holds, and how they find their photographs in a new survey."""

from dataclasses import dataclass

from ...survey.document import Survey
from ...survey.inspection import pixel_hashes, rekeyed
from ...survey.review import Literals
from ...survey.taking_in import Taken, taking_in

Files = dict[str, list[str]]
"""From a reviewed photograph's pixel hash to its name and its file's hash."""


@dataclass(frozen=True)
class WorkflowReviews:
    reviews: Literals
    files: Files
    taken: Taken

    def fitted_to(self, survey: Survey) -> "WorkflowReviews":
        """The same under the keys of the survey's photographs."""
        keys = pixel_hashes(survey)
        # Another computer's JPEG decoder may give slightly other pixels for the very same file.
        keys |= {key: keys[file] for key, (_, file) in self.files.items() if file in keys}
        return WorkflowReviews(rekeyed(self.reviews, keys), self.files, self.taken)

    def with_those_of(self, survey: Survey) -> "WorkflowReviews":
        """The same, with the reviews that a saved survey holds taken in."""
        reviews, taken = taking_in(survey, self.reviews, self.taken)
        return WorkflowReviews(reviews, self.files, taken)


def files_of(reviews: Literals, survey: Survey, earlier: Files) -> Files:
    """The name and file of each reviewed photograph: as the survey has it, or else as `earlier`."""
    present = {p.hash: [p.photograph.name, p.file_hash] for p in survey.assessed.values()}
    return {key: file for key in reviews if (file := present.get(key) or earlier.get(key))}


def without_photograph(
    reviews: Literals, files: Files, survey: Survey
) -> tuple[list[str], list[str]]:
    """The names of reviewed photographs that the survey lacks: changed ones, and absent ones.

    A changed one is not listed once the picture that now has its name is reviewed.
    """
    photos = {photo.photograph.name: photo for photo in survey.assessed.values()}
    present = {photo.hash for photo in survey.assessed.values()}
    changed, absent = [], []
    for key in (key for key in reviews if key not in present):
        name = files[key][0] if key in files else "(name not known)"
        if name not in photos:
            absent.append(name)
        elif photos[name].hash not in reviews:
            changed.append(name)
    return sorted(changed), sorted(absent)
