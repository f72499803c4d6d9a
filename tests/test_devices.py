"""Devices and fast paths that are present, and do not work."""

import functools
import os
from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest
import torch

from orangecontrib.cracks.detection import decoder
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.detector import Head
from orangecontrib.cracks.detection.mapping import Mapper
from orangecontrib.cracks.detection.outlining import Outliner
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.networks import frozen, loading, probing, speedups
from orangecontrib.cracks.networks.devices import FAST_CPU, PLAIN_CPU
from orangecontrib.cracks.progress import silent

from .support import cracked, folder

IMAGE = cracked(1)
TOO_OLD = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors"


@pytest.fixture(autouse=True)
def another_computer(monkeypatch):
    """With no card, and with nothing tried or loaded yet."""
    monkeypatch.delenv("ORANGE_CRACKS_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", functools.cache(bool))  # torch unwraps
    monkeypatch.setattr(frozen, "_kept", OrderedDict())
    probing._fault.cache_clear()
    probing._pass_over.cache_clear()
    yield
    probing._fault.cache_clear()


@pytest.fixture
def bf16(monkeypatch):
    """bf16 as torch emulates it on any processor: all of the fast path but the packing."""
    monkeypatch.setattr(probing, "has_bf16", lambda: True)
    monkeypatch.setattr(speedups, "_pack_convolutions", lambda _: None)


def in_fp32(compute):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
        return compute()


def heat():
    return Mapper(builtin_detector())(IMAGE)


def outliner():
    return Outliner(builtin_detector(), Mapper(builtin_detector()), 0)


def failing_in_bf16(function):
    def call(x, *arguments, **options):
        if x.dtype == torch.bfloat16:
            raise NotImplementedError("not implemented for 'BFloat16'")
        return function(x, *arguments, **options)

    return call


def assert_close_to_fp32(fast):
    plain = in_fp32(heat)
    assert 0 < np.abs(fast - plain).max() < 0.05 * plain.max()


def test_the_fast_path_is_taken_and_agrees_with_fp32():
    if not probing.has_bf16() or "ONEDNN_MAX_CPU_ISA" in os.environ:
        pytest.skip("this processor has no bf16")
    mapper = Mapper(builtin_detector())
    assert (mapper.network.device, outliner().device) == (FAST_CPU, FAST_CPU)
    assert_close_to_fp32(mapper(IMAGE))


def test_emulated_bf16_agrees_with_fp32(bf16):
    with torch.inference_mode():
        assert probing.best_device() == FAST_CPU
    assert_close_to_fp32(heat())


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
def test_packed_convolutions_give_the_same_features():
    module = speedups.made_fast(loading.load_module(builtin_detector().backbone), PLAIN_CPU)
    x = torch.rand(1, 3, 64, 64).to(memory_format=torch.channels_last)
    expected = module(x)
    speedups._pack_convolutions(module)
    assert not any(isinstance(layer, torch.nn.Conv2d) for layer in module.modules())
    np.testing.assert_allclose(module(x), expected, atol=1e-3)


def _gone(*_):
    raise AttributeError("'mkldnn' object has no attribute '_convolution_pointwise'")


def _refused(*_):
    raise RuntimeError("bf16 path needs the cpu support avx512bw")


def _wrong(self, x):
    return 2 * torch.conv2d(x, self._weight, self._bias, padding=self._geometry[0])


@pytest.mark.parametrize(
    ("forward", "cause"), [(_gone, "no attribute"), (_refused, "avx512bw"), (_wrong, "wrong")]
)
def test_a_fast_path_that_fails_is_not_taken(monkeypatch, caplog, forward, cause):
    monkeypatch.setattr(probing, "has_bf16", lambda: True)
    monkeypatch.setattr(speedups._PackedConvolution, "forward", forward)
    assert probing.best_device() == PLAIN_CPU
    assert np.array_equal(heat(), in_fp32(heat))
    assert [cause in message for message in caplog.messages] == [True]


def test_a_torch_that_cannot_tell_of_bf16(monkeypatch):
    for name in ("get_capabilities", "_is_avx512_bf16_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    assert probing.best_device() == PLAIN_CPU


def test_a_network_with_an_operator_that_the_device_lacks(bf16, monkeypatch):
    pool = failing_in_bf16(torch.nn.functional.max_pool2d)
    monkeypatch.setattr(torch.nn.functional, "max_pool2d", pool)
    assert probing.best_device() == FAST_CPU
    assert np.array_equal(heat(), in_fp32(heat))


def test_outlines_with_an_operator_that_the_device_lacks(bf16, monkeypatch):
    def outline():
        return outliner().with_heat(IMAGE[96:160], silent)[1][0] > 127

    monkeypatch.setattr(decoder, "pixel_shuffle", failing_in_bf16(decoder.pixel_shuffle))
    found, expected = outline(), in_fp32(outline)
    assert (found & expected).sum() > 0.9 * (found | expected).sum()


def test_a_card_too_old_for_torch(monkeypatch):
    def made_fast(module, device):
        if device.name == "cuda":
            raise RuntimeError(TOO_OLD)
        return speedups.made_fast(module, device)

    monkeypatch.setattr(probing, "has_bf16", lambda: False)
    monkeypatch.setattr(probing, "made_fast", made_fast)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert np.array_equal(heat(), in_fp32(heat))
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cuda")  # asked for, so nothing takes its place
    with pytest.raises(CrackError, match=r"on cuda: CUDA error: no kernel .* device\. Set ORANGE"):
        heat()


def test_training_records_the_device_that_worked(monkeypatch):
    monkeypatch.setattr(probing, "has_bf16", lambda: True)
    monkeypatch.setattr(speedups._PackedConvolution, "forward", _refused)
    recipe = replace(DEFAULT, examples=8, epochs=1)
    assert train(folder("training").paths[3:9], recipe=recipe).detector.training["device"] == "cpu"


def test_only_a_misfit_is_called_damage(monkeypatch):
    found = builtin_detector()
    layers = [*found.head.layers[:-1], found.head.layers[1], found.head.layers[-1]]
    again = {
        f"{len(layers) - 2}.{end}": found.head.tensors[f"1.{end}"] for end in ("weight", "bias")
    }
    with pytest.raises(CrackError, match="does not fit its backbone"):
        Mapper(replace(found, head=Head(layers, {**found.head.tensors, **again})))
    monkeypatch.setattr(loading.CutNetwork, "forward", _refused)
    with pytest.raises(CrackError, match=r"^PyTorch failed on cpu.*avx512bw"):
        Mapper(found)
