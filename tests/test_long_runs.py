"""Long runs: killed, resumed, and spread over a cluster on this computer."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import pytest

from .support import rows, run, scratch, write_folder


@pytest.fixture(scope="module")
def images():
    root = write_folder(scratch(), 30, 30, 8000)
    (root / "cracked" / "broken.png").write_text("text")
    return root


def started(*words):
    return subprocess.Popen([sys.executable, "-m", "orangecontrib.cracks", *map(str, words)])


def saved_in(journal):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{journal}?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


def wait_for_results(program, journal):
    deadline = time.monotonic() + 120
    while saved_in(journal) < 8:
        assert program.poll() is None and time.monotonic() < deadline
        time.sleep(0.003)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder): np.load(path)["embedding"].tobytes()
        if path.suffix == ".npz"
        else path.read_bytes()
        for path in files
    }


@pytest.mark.parametrize(("command", "name"), [("detect", ""), ("inspect", ""), ("embed", "a.npz")])
def test_a_killed_run_carries_on(images, tmp_path, monkeypatch, command, name):
    from orangecontrib.cracks.detection.mapping import Mapper

    assert run(command, images, "-o", tmp_path / "whole" / name, "--no-cache") == 3
    words = command, images, "-o", tmp_path / "broken" / name, "--no-cache"
    program = started(*words)
    wait_for_results(program, tmp_path / "broken" / f".{name or 'results'}.unfinished")
    program.kill()
    program.wait()
    calls, compute = [], Mapper.__call__
    monkeypatch.setattr(Mapper, "__call__", lambda *given: calls.append(1) or compute(*given))
    assert run(*words) == 3
    assert 0 < len(calls) <= 56
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


def cells(sheet):
    """Its words, and its numbers."""
    texts = [text for row in rows(sheet) for text in row.values()]
    numbers = [text for text in texts if re.fullmatch(r"[-\d.e]*\d", text)]
    return [text for text in texts if text not in numbers], list(map(float, numbers))


def test_a_cluster_that_loses_a_worker(images, tmp_path):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path),
    )
    with cluster, Client(cluster) as client:
        workers = list(client.run(os.getpid).values())
        for command, name in (("inspect", ""), ("detect", ""), ("embed", "a.npz")):
            assert run(command, images, "-o", tmp_path / "here" / name, "--no-cache") == 3
            there = "-o", tmp_path / "there" / name, "--scheduler", cluster.scheduler_address
            program = started(command, images, *there, "--no-cache")
            if command == "inspect":
                wait_for_results(program, tmp_path / "there" / ".results.unfinished")
                os.kill(workers[0], signal.SIGKILL)
            assert program.wait(200) == 3
        assert workers[0] not in client.run(os.getpid).values()
    # Workers sum on one thread, which moves the last digits.
    here, there = tmp_path / "here", tmp_path / "there"
    assert contents(there).keys() == contents(here).keys()
    assert contents(there / "masks") == contents(here / "masks")
    for sheet in ("results.csv", "images.csv", "cracks.csv", "skipped.csv"):
        words, numbers = cells(here / sheet)
        assert cells(there / sheet) == (words, pytest.approx(numbers, rel=1e-4))
    vectors = [np.load(folder / "a.npz")["embedding"] for folder in (there, here)]
    np.testing.assert_allclose(*vectors, atol=1e-4)
