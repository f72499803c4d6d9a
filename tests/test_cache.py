import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest

from orangecontrib.cracks.execution.cache import Cache
from orangecontrib.cracks.execution.runner import RunOptions, compute_each
from orangecontrib.cracks.progress import silent

from .support import folder


@pytest.fixture(autouse=True)
def cache_file(tmp_path, monkeypatch):
    folder("test")
    monkeypatch.setenv("ORANGE_CRACKS_CACHE", str(tmp_path))
    return tmp_path / "results.sqlite"


class Counting:
    result_type = np.ndarray

    def __init__(self, identity, most):
        self.identity, self.most, self.calls = identity, most, 0

    def __call__(self, source, _progress):
        if self.calls == self.most:
            raise KeyboardInterrupt
        self.calls += 1
        return source.pixels.mean((0, 1))


def calls(identity="a", most=None, **options):
    job = Counting(identity, most)
    assert (
        len(list(compute_each(folder("test").paths, job, "", silent, RunOptions(**options)))) == 12
    )
    return job.calls


def test_results_are_kept_for_each_identity():
    assert [calls(), calls(), calls("b"), calls(cache=False)] == [12, 0, 12, 12]


def test_without_the_cache_nothing_is_written(cache_file):
    calls(cache=False)
    assert not cache_file.exists()


def test_a_cancelled_run_resumes():
    with pytest.raises(KeyboardInterrupt):
        calls(most=5)
    assert calls() == 7


def test_a_damaged_cache_is_replaced(cache_file):
    calls()
    cache_file.write_bytes(b"rubbish" * 1000)
    assert [calls(), calls(), calls()] == [12, 12, 0]


def test_scattered_damage_never_gives_a_wrong_result(cache_file):
    arrays = {f"{number}" * 20: np.full((4, 4), number, np.float32) for number in range(100)}
    with closing(Cache()) as cache:
        for key, array in arrays.items():
            cache.put(key, array)
    rng, whole, lost = np.random.default_rng(0), np.fromfile(cache_file, np.uint8), 0
    for number in range(150):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=8)] = rng.integers(256, size=8)
        damaged.tofile(file := cache_file.with_name(f"{number}.sqlite"))
        with closing(Cache(file)) as cache:
            for key, array in arrays.items():
                found = cache.get(key, np.ndarray)
                assert found is None or np.array_equal(found, array)
                lost += found is None
    assert lost


def test_it_stays_within_its_limit_and_drops_the_oldest(cache_file, monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_CACHE_MB", "1")
    with closing(Cache()) as cache:
        for number in range(500):
            cache.put(str(number), np.full(2500, number, np.float32))
            assert cache.get("0", np.ndarray)[0] == 0
        assert cache.get("1", np.ndarray) is None
        assert cache.get("499", np.ndarray)[0] == 499
    assert cache_file.stat().st_size < 1.3e6


def test_a_journal_keeps_everything_whatever_the_caches_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_CACHE_MB", "0.0001")
    assert [calls(journal=tmp_path / "journal") for _ in range(2)] == [12, 0]


def test_two_programs_share_it(cache_file):
    code = (
        "import sys, numpy; from orangecontrib.cracks.execution.cache import Cache; c = Cache()\n"
        "for n in range(300): c.put(sys.argv[1] + str(n), numpy.full(500, n))\nc.close()"
    )
    programs = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert [program.wait() for program in programs] == [0, 0]
    with closing(Cache()) as cache:
        assert all(cache.get(f"{name}{n}", np.ndarray)[0] == n for name in "ab" for n in range(300))


def test_opening_it_while_another_program_does(cache_file):
    cache_file.parent.mkdir(exist_ok=True)
    other = sqlite3.connect(cache_file, isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()
    with closing(Cache()) as cache:
        cache.put("a", np.ones(3))
        assert cache.get("a", np.ndarray).tolist() == [1, 1, 1]
