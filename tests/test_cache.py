from contextlib import closing

import numpy as np
import pytest

from orangecontrib.cracks.networks.cache import Cache, compute_each
from orangecontrib.cracks.progress import silent

from .support import folder


@pytest.fixture(autouse=True)
def cache_file(tmp_path, monkeypatch):
    folder("test")
    monkeypatch.setenv("ORANGE_CRACKS_CACHE", str(tmp_path))
    return tmp_path / "results.sqlite"


def calls(identity="a", most=None, **options):
    made = []

    def compute(image, _progress):
        if len(made) == most:
            raise KeyboardInterrupt
        made.append(image)
        return image.mean((0, 1))

    assert (
        len(
            list(
                compute_each(
                    folder("test").paths, identity, lambda _: compute, "", silent, **options
                )
            )
        )
        == 12
    )
    return len(made)


def test_results_are_kept_for_each_identity():
    assert [calls(), calls(), calls("b"), calls(use_cache=False)] == [12, 0, 12, 12]


def test_without_the_cache_nothing_is_written(cache_file):
    calls(use_cache=False)
    assert not cache_file.exists()


def test_a_cancelled_run_resumes():
    with pytest.raises(KeyboardInterrupt):
        calls(most=5)
    assert calls() == 7


def test_a_damaged_cache_is_replaced(cache_file):
    calls()
    cache_file.write_bytes(b"rubbish" * 1000)
    assert [calls(), calls(), calls()] == [12, 12, 0]


def test_it_stays_within_its_limit_and_drops_the_oldest(cache_file, monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_CACHE_MB", "1")
    with closing(Cache()) as cache:
        for number in range(500):
            cache.put(str(number), np.full(2500, number, np.float32))
            assert cache.get("0")[0] == 0
        assert cache.get("1") is None
        assert cache.get("499")[0] == 499
    assert cache_file.stat().st_size < 1.3e6
