"""When calls wait for a GPU, shown with a stand-in for CuPy whose arrays are in host memory."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import corbel


@pytest.fixture
def cupy(monkeypatch):
    state = SimpleNamespace(gpu=0, stream=0, waits=0)

    class Device(nullcontext):
        def __init__(self, gpu=None):
            super().__init__()
            self.id = state.gpu if gpu is None else gpu

        def synchronize(self):
            state.waits += 1

    class Array(np.ndarray):
        device = Device(0)
        data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))

    state.ndarray = Array
    state.empty = lambda shape, dtype: np.empty(shape, dtype).view(Array)
    state.cuda = SimpleNamespace(
        Device=Device, get_current_stream=lambda: SimpleNamespace(ptr=state.stream)
    )
    monkeypatch.setitem(sys.modules, "cupy", state)
    return state


def doubling(cupy):
    matrix = corbel.ResidentMatrix((2 * np.eye(2)).view(cupy.ndarray), device="cpu")
    return lambda: (matrix @ np.ones(2).view(cupy.ndarray)).tolist()


def test_only_another_stream_waits(cupy):
    product = doubling(cupy)
    assert (product(), cupy.waits) == ([2, 2], 0)
    cupy.stream = 1
    assert (product(), cupy.waits) == ([2, 2], 2)


def test_the_per_thread_stream_is_another_in_each_thread(cupy):
    cupy.stream = 2
    product = doubling(cupy)
    assert (product(), cupy.waits) == ([2, 2], 0)
    with ThreadPoolExecutor(1) as pool:
        assert (pool.submit(product).result(), cupy.waits) == ([2, 2], 2)


def test_refuses_an_array_of_a_gpu_that_is_not_current(cupy):
    product = doubling(cupy)
    cupy.gpu = 1
    with pytest.raises(corbel.InputError, match="not the current one"):
        product()
