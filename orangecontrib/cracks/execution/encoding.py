"""A job's result as MessagePack bytes. Reading them runs no code, unlike a pickle."""

from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def _from_array(array: np.ndarray | np.generic) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    return np.lib.format.dtype_to_descr(array.dtype), array.shape, array.tobytes()


def _to_array(_type: type, parts: list[Any]) -> np.ndarray:
    dtype, shape, data = parts
    return np.frombuffer(data, np.lib.format.descr_to_dtype(dtype)).reshape(shape)


def encode(result: object) -> bytes:
    """The bytes of an array, or of a dataclass that may hold arrays."""
    return msgspec.msgpack.encode(result, enc_hook=_from_array)


def decode(data: bytes, result_type: type[T]) -> T:
    """The value that `encode` was given. Its arrays are read-only."""
    return msgspec.msgpack.decode(data, type=result_type, dec_hook=_to_array)
