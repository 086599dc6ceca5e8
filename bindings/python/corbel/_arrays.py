"""Brings dense arrays into the forms that the library takes, copying only where it must."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import numpy as np

from . import _core
from ._errors import InputError
from ._libraries import Array, Place, library


def plain(a: Array) -> Array:
    dense = a.toarray() if hasattr(a, "toarray") else a
    return library(dense).plain(dense)


def type_name(a: Array) -> str:
    return library(a).type_name(a.dtype)


def cast(a: Array, name: str) -> Array:
    if is_complex(type_name(a)) and not is_complex(name):
        raise InputError(f"complex numbers cannot take the place of {name} ones")
    return library(a).cast(a, name)


def packed(a: Array) -> Array:
    return library(a).packed(a)


def empty(shape: tuple[int, ...], name: str, beside: Array) -> Array:
    """A row-major array, in the library and on the device of another."""
    return library(beside).empty(shape, name, beside)


def empty_columns(rows: int, columns: int, name: str, beside: Array) -> Array:
    return empty((columns, rows), name, beside).T


def place(a: Array) -> Place:
    return library(a).place(a)


def buffer(a: Array) -> _core.Buffer:
    source = library(a)
    return _core.Buffer(a, source.address(a), type_name(a), list(a.shape), source.strides(a))


def is_complex(name: str) -> bool:
    return name.startswith("complex")


def working_type(*names: str) -> str:
    """The one of the four scalar types that holds all of these. Integers count as float64."""
    for name in names:
        if name in ("float128", "complex256", "longdouble", "clongdouble"):
            raise InputError(f"{name} is not supported; convert it to double precision")
    single = ("float32", "complex64", "float16", "bfloat16")
    real = "float32" if all(name in single for name in names) else "float64"
    return np.result_type(real, "complex64").name if any(map(is_complex, names)) else real


def as_matrix(a: Array, rows: int, what: str) -> Array:
    """A vector as one column."""
    if a.ndim not in (1, 2) or a.shape[0] != rows:
        raise InputError(f"{what} has the shape {tuple(a.shape)}, and must have {rows} rows")
    return a[:, None] if a.ndim == 1 else a


def column_major(a: Array) -> Array:
    down, across = library(a).strides(a)
    return a if down == 1 and across >= a.shape[0] else packed(a.T).T


def with_unit_stride(a: Array) -> Array:
    """Row-major or column-major in its last two dimensions."""
    strides = library(a).strides(a)
    (rows, columns), (down, across) = a.shape[-2:], strides[-2:]
    fits = (down == 1 and across >= rows) or (across == 1 and down >= columns)
    if fits and min(strides) >= 0:
        return a
    copy = empty(tuple(a.shape), type_name(a), a)
    copy[...] = a
    return copy


def apply_linear(work: Callable[..., Array], name: str, *operands: Array) -> Array:
    """work(*operands) in the type `name`. A real one takes real and imaginary parts in turn."""
    if is_complex(name) or not any(is_complex(type_name(a)) for a in operands):
        return work(*(cast(a, name) for a in operands))
    whole = [cast(a, working_type(name, "complex64")) for a in operands]
    return work(*(a.real for a in whole)) + 1j * work(*(a.imag for a in whole))


class Home:
    """The GPU and stream that a native object works on, and its lock."""

    def __init__(self, first: Place) -> None:
        self._place = first
        self._lock = threading.RLock()

    def __reduce__(self) -> NoReturn:
        raise TypeError("factors and resident matrices cannot be pickled or copied; make new ones")

    @property
    def stream(self) -> int:
        return self._place.stream

    @contextmanager
    def using(self, *arrays: Array) -> Iterator[None]:
        """Orders the work inside with that of the arrays' library, by waiting if streams differ."""
        visitors = {where for where in map(place, arrays) if where.gpu is not None}
        gpus = {where.gpu for where in (self._place, *visitors)} - {None}
        if len(gpus) > 1:
            raise InputError("the arrays are on different GPUs; move them to one")
        others = [where for where in visitors if not where.shares_stream(self._place)]
        with self._lock, next(iter(visitors), self._place).select():
            if others:
                others[0].wait()
            try:
                yield
            finally:
                if others:
                    others[0].wait()
