"""A computer for which a package has no build is told so before anything is installed."""

import runpy
from unittest.mock import Mock, patch

import pytest

import start

from .support import ROOT


@pytest.mark.parametrize(
    ("system", "machine", "python", "said"),
    [
        ("win-amd64", "AMD64", (3, 14, 0), "py -3.13 start.py"),
        ("win32", "AMD64", (3, 12, 0), "64-bit"),
        ("win-arm64", "ARM64", (3, 13, 0), "Intel or AMD"),
        ("macosx-10.13-universal2", "x86_64", (3, 12, 0), "Intel Macs"),
        ("win-amd64", "AMD64", (3, 13, 9), None),
        ("macosx-10.13-universal2", "arm64", (3, 14, 0), None),
        ("linux-x86_64", "x86_64", (3, 14, 0), None),
    ],
)
def test_start(tmp_path, system, machine, python, said):
    with (
        patch("sysconfig.get_platform", return_value=system),
        patch("platform.machine", return_value=machine),
        patch("sys.version_info", python),
        patch("start.call", side_effect=SystemExit("installing")),
        pytest.raises(SystemExit, match=said or "^installing$"),
    ):
        start.environment(str(tmp_path / "venv"), "qt")


def test_a_python_that_is_too_new_hands_over_or_says_so(tmp_path):
    with (
        patch("sys.version_info", (3, 99, 0)),
        patch("start.call", side_effect=SystemExit("installing")) as call,
    ):
        with patch("shutil.which", return_value=None), pytest.raises(SystemExit, match="Install"):
            start.environment(str(tmp_path), "qt")
        with patch("shutil.which", "/older/{}".format), pytest.raises(SystemExit):
            start.environment(str(tmp_path), "qt")
    newest = (ROOT / ".python-version").read_text().strip()
    call.assert_called_once_with(f"/older/python{newest}", "-m", "venv", tmp_path)


def test_pip_on_windows_with_python_3_14():
    with (
        patch.dict("sys.modules", markdown=Mock(), setuptools=Mock()),
        patch.multiple("sys", platform="win32", version_info=(3, 14, 0)),
        pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.13"),
    ):
        runpy.run_path(ROOT / "setup.py")
