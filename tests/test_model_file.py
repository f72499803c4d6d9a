import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.detection import model_file
from orangecontrib.cracks.detection.model_file import (
    from_bytes,
    load_detector,
    save_detector,
    to_bytes,
)
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.execution.runner import UNCACHED

from .support import detector, folder


def test_a_saved_model_is_whole(tmp_path):
    save_detector(detector(), tmp_path / "a.fcdd")
    expected = score(detector(), folder("test").paths).values
    for loaded in (load_detector(tmp_path / "a.fcdd"), pickle.loads(pickle.dumps(detector()))):
        assert loaded == detector()
        assert (loaded.backbone, loaded.training) == (detector().backbone, detector().training)
        assert np.array_equal(
            score(loaded, folder("test").paths, run_options=UNCACHED).values, expected
        )


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_any_damage_is_noticed(place, cut):
    content = bytearray(to_bytes(detector()))
    index = int(place * len(content))
    content[index] ^= 0x55
    with pytest.raises(CrackError, match="damaged"):
        from_bytes(bytes(content[:index] if cut else content))


def test_a_newer_format_asks_for_an_update(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "VERSION", model_file.VERSION + 1)
        content = to_bytes(detector())
    with pytest.raises(CrackError, match="newer"):
        from_bytes(content)
