"""`from orangecontrib import cracks` gives what the commands give."""

import shutil
import subprocess
import sys

import pytest

from orangecontrib import cracks

from .support import folder, rows, run


def test_the_import_loads_nothing_heavy_and_a_call_no_orange():
    code = (
        "import sys; from orangecontrib import cracks; assert 'numpy' not in sys.modules; "
        "cracks.inspect; assert not {'torch', 'Orange', 'AnyQt'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(callable(getattr(cracks, name)) and name in dir(cracks) for name in cracks.__all__)


def test_each_job_gives_what_its_command_gives(tmp_path):
    root = folder("test").root
    for command, *words in (("inspect", "--limit", 0.2), ("detect",), ("cluster", "--clusters", 3)):
        assert run(command, root, "-o", tmp_path / command, *words) == 0
    cracks.export(cracks.inspect(root, limits=[0.2]), tmp_path / "python")
    for name in ("survey.json", "report.html"):
        assert (tmp_path / "python" / name).read_text() == (tmp_path / "inspect" / name).read_text()
    assert cracks.detect(root) == {
        row["image"]: (float(row["score"]), row["prediction"] == "cracked")
        for row in rows(tmp_path / "detect" / "results.csv")
    }
    clusters = rows(tmp_path / "cluster" / "clusters.csv")
    assert cracks.cluster(root, 3) == {row["image"]: int(row["cluster"]) for row in clusters}
    assert run("calibrate", "builtin", root, "-o", tmp_path / "a.fcdd") == 0
    assert cracks.calibrate("builtin", root) == cracks.load_detector(tmp_path / "a.fcdd")


def test_an_unreadable_image_is_never_called_uncracked(tmp_path):
    root = shutil.copytree(folder("test").root, tmp_path / "images")
    (root / "empty.jpg").touch()
    for job in (cracks.detect, cracks.cluster):
        with pytest.warns(UserWarning, match="empty.jpg: the file is empty"):
            assert list(job(root)) == folder("test").names


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"standard": "iso"}, "no standard 'iso'"),
        ({"unit": "cm"}, "no unit 'cm'"),
        ({"mm_per_pixel": 1, "distance_m": 1}, "not both"),
        ({"mm_per_pixel": -1}, "from 0.0001 to 1000"),
        ({"scales": {"other.png": 0.1}}, "not among the images"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(cracks.CrackError, match=cause):
        cracks.inspect(folder("test").root, **options)
