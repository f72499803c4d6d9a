"""Set up an environment beside this file, then run Orange, the tests or the linters in it."""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# What Qt's wheels expect of a Linux system, as Debian's and Ubuntu's packages.
QT_PACKAGES = """
    libegl1 libgl1 libglib2.0-0 libdbus-1-3 libnss3 libasound2 libfontconfig1 fonts-dejavu-core
    libxkbcommon-x11-0 libxkbfile1 libxcomposite1 libxdamage1 libxrandr2 libxtst6 libxi6
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-image0 libxcb-render-util0
"""
IN_PARALLEL = ("-n", "auto", "--maxprocesses", "4", "--dist", "loadfile")


def call(*command: object) -> None:
    if status := subprocess.run([str(word) for word in command], cwd=ROOT).returncode:
        sys.exit(status)


def install_qt_libraries() -> None:
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    present = {
        line.split()[1].removesuffix("t64") for line in lines if line.startswith("installed")
    }
    if missing := sorted(set(QT_PACKAGES.split()) - present):
        print("Installing system libraries that Qt needs:", *missing, flush=True)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        if not shutil.which(apt[0]):
            sys.exit("That needs an administrator. Have them installed, then run this again.")
        call(*apt, "update", "-qq")
        call(*apt, "satisfy", "-y", "-qq", *missing)


def check_torch_exists() -> None:
    """pip would say so only after minutes, and in a list of version numbers."""
    system = sysconfig.get_platform()
    if system in ("win32", "win-arm64") or (system == "win-amd64" and sys.version_info >= (3, 14)):
        sys.exit(
            "On Windows this needs Python 3.11 to 3.13 for 64-bit Intel or AMD processors: no "
            "other has a PyTorch that loads beside Qt. Install 3.13 and run: py -3.13 start.py"
        )
    if system.startswith("macosx") and platform.machine() == "x86_64":
        sys.exit("PyTorch no longer comes for Intel Macs. On Apple silicon, use an arm64 Python.")


def interpreter() -> str:
    """This Python, or that of `.python-version` if this one is too new for some packages."""
    newest = (ROOT / ".python-version").read_text().strip()
    if sys.version_info[:2] <= tuple(map(int, newest.split("."))):
        return sys.executable
    return shutil.which(f"python{newest}") or sys.exit(
        f"Some packages that Orange needs have no build for a Python newer than {newest} yet. "
        f"Install Python {newest} beside this one, and run this again."
    )


def environment(name: str, extras: str) -> Path:
    """The folder of programs in an environment that is up to date with setup.py."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    inputs = [ROOT / "setup.py", *sorted((ROOT / "doc" / "widgets").glob("*.md"))]
    wanted = hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).hexdigest()
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        check_torch_exists()
        python = interpreter()
        print(f"Setting up {folder}. The first time takes a few minutes.", flush=True)
        call(python, "-m", "venv", folder)
        call(programs / "python", "-m", "pip", "install", "--quiet", "-e", f".[{extras}]")
        stamp.write_text(wanted)
    return programs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=("run", "test", "lint"), default="run")
    parser.add_argument("pytest_arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Orange needs Python 3.11 or newer.")
    if options.job == "run":
        program = environment(".venv", "qt") / "orange-cracks"
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            call(program, "demo", "-o", "demo")
        else:
            install_qt_libraries()
            call(program, "canvas")
        return
    programs = environment(".venv-test", "qt,test")
    if options.job == "test":
        install_qt_libraries()
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers share the cores
        call(programs / "pytest", *(options.pytest_arguments or IN_PARALLEL))
    else:
        call(programs / "ruff", "check", ".")
        call(programs / "ruff", "format", "--check", ".")
        call(programs / "mypy")
        call(programs / "lint-imports", "--no-cache")


if __name__ == "__main__":
    main()
