"""What differs between NumPy, CuPy and PyTorch. The last two are used only if already imported."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ._errors import InputError

Array: TypeAlias = Any
"""An array of any of the three libraries."""

PER_THREAD_STREAM = 2
"""CUDA's handle for a default stream that is a different one in each thread."""


@dataclass(frozen=True)
class Place:
    """The host, or a GPU and the stream that is current on it."""

    gpu: int | None = None
    stream: int = 0
    stream_owner: object = field(default=None, compare=False)
    select: Callable[[], AbstractContextManager[object]] = field(default=nullcontext, compare=False)
    """Makes the GPU the current one."""
    wait: Callable[[], object] = field(default=lambda: None, compare=False)
    """Waits for all work on the GPU."""
    thread: int | None = None
    """The thread that the stream belongs to, if it is the per-thread one."""

    def shares_stream(self, other: "Place") -> bool:
        return (self.stream, self.thread) == (other.stream, other.thread)


class NumPy:
    """The operations on arrays. The other libraries override those that differ."""

    module: Any = np

    def plain(self, a: object) -> Array:
        """The same numbers as an array that an address and strides describe."""
        if np.ma.is_masked(a):
            raise InputError("an array has masked entries; give them values with its `filled`")
        try:
            array = np.asarray(a)
        except (TypeError, ValueError) as error:
            raise InputError(f"this {type(a).__name__} is not an array of numbers") from error
        if array.dtype.kind in "OSUMm" or array.dtype.names:
            raise InputError(f"this {type(a).__name__} is not an array of numbers")
        whole_steps = all(stride % array.itemsize == 0 for stride in array.strides)
        if array.dtype.isnative and array.flags.aligned and whole_steps:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def type_name(self, dtype: Any) -> str:  # noqa: ANN401
        try:
            return str(np.dtype(dtype).name)
        except TypeError as error:
            raise InputError(f"{dtype!r} is not a type of NumPy's") from error

    def address(self, a: Array) -> int:
        return int(a.ctypes.data)

    def strides(self, a: Array) -> list[int]:
        return [stride // a.itemsize for stride in a.strides]

    def place(self, a: Array) -> Place:
        return Place()

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        return self.module.empty(shape, type_name)

    def cast(self, a: Array, type_name: str) -> Array:
        return a.astype(type_name, copy=False)

    def packed(self, a: Array) -> Array:
        """In row-major order, without gaps."""
        return self.module.ascontiguousarray(a)


class CuPy(NumPy):
    def __init__(self) -> None:
        self.module = sys.modules["cupy"]

    def plain(self, a: Array) -> Array:
        # CuPy casts and copies on the current GPU, and on that one's stream.
        if a.device.id != self.module.cuda.Device().id:
            raise InputError(
                f"a CuPy array is on GPU {a.device.id}, which is not the current one; "
                "make the call inside `with array.device:`"
            )
        return a

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        with self.place(beside).select():
            return self.module.empty(shape, type_name)

    def address(self, a: Array) -> int:
        return int(a.data.ptr)

    def place(self, a: Array) -> Place:
        cuda, gpu = self.module.cuda, a.device.id
        with cuda.Device(gpu):
            stream = cuda.get_current_stream()
        thread = threading.get_ident() if stream.ptr == PER_THREAD_STREAM else None
        return Place(
            gpu, stream.ptr, stream, lambda: cuda.Device(gpu), a.device.synchronize, thread
        )


class PyTorch(NumPy):
    def __init__(self) -> None:
        self.module = sys.modules["torch"]

    def plain(self, a: Array) -> Array:
        if a.device.type not in ("cpu", "cuda"):
            raise InputError(f"a tensor is on the device {a.device}; move it to a CPU or CUDA one")
        return a.detach().to_dense().resolve_conj().resolve_neg()

    def type_name(self, dtype: object) -> str:
        if isinstance(dtype, self.module.dtype):
            return str(dtype).removeprefix("torch.")
        return dtype if isinstance(dtype, str) else super().type_name(dtype)

    def address(self, a: Array) -> int:
        return int(a.data_ptr())

    def strides(self, a: Array) -> list[int]:
        return list(a.stride())

    def place(self, a: Array) -> Place:
        if not a.is_cuda:
            return Place()
        cuda, gpu = self.module.cuda, a.device.index
        stream = cuda.current_stream(gpu)
        return Place(
            gpu, stream.cuda_stream, stream, lambda: cuda.device(gpu), lambda: cuda.synchronize(gpu)
        )

    def empty(self, shape: tuple[int, ...], type_name: str, beside: Array) -> Array:
        if not isinstance(getattr(self.module, type_name, None), self.module.dtype):
            raise InputError(f"{type_name!r} is not a type of PyTorch's")
        return self.module.empty(shape, dtype=getattr(self.module, type_name), device=beside.device)

    def cast(self, a: Array, type_name: str) -> Array:
        return a.to(getattr(self.module, type_name))

    def packed(self, a: Array) -> Array:
        return a.contiguous()


def is_tensor(a: object) -> bool:
    return "torch" in sys.modules and isinstance(a, sys.modules["torch"].Tensor)


def library(a: object) -> NumPy:
    if is_tensor(a):
        return PyTorch()
    if "cupy" in sys.modules and isinstance(a, sys.modules["cupy"].ndarray):
        return CuPy()
    return NumPy()
