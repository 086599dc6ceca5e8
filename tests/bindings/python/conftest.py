"""A test that takes `library` runs with each of NumPy, PyTorch and CuPy that is installed."""

import numpy as np
import pytest
import scipy.sparse


class NumPy:
    device = "cpu"

    def dense(self, a):
        return np.array(a)

    def sparse(self, a):
        return a.copy()

    def host(self, a):
        assert isinstance(a, np.ndarray)
        return a


class PyTorch:
    def __init__(self, place):
        self.torch = pytest.importorskip("torch")
        if place == "cuda" and not self.torch.cuda.is_available():
            pytest.skip("there is no GPU")
        self.place = place
        self.device = "gpu" if place == "cuda" else "cpu"

    def dense(self, a):
        return self.torch.tensor(np.array(a), device=self.place)

    def sparse(self, a):
        if a.format == "coo":
            return self.torch.sparse_coo_tensor(
                self.dense([a.row, a.col]), self.dense(a.data), a.shape
            )
        make = getattr(self.torch, f"sparse_{a.format}_tensor")
        return make(*map(self.dense, (a.indptr, a.indices, a.data)), a.shape)

    def host(self, a):
        assert a.device.type == self.place
        return a.cpu().numpy()


class CuPy:
    device = "gpu"

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        if not self.cupy.cuda.is_available():
            pytest.skip("there is no GPU")

    def dense(self, a):
        return self.cupy.array(a)

    def sparse(self, a):
        import cupyx.scipy.sparse

        return getattr(cupyx.scipy.sparse, f"{a.format}_matrix")(a)

    def host(self, a):
        return a.get()


@pytest.fixture(
    params=[
        pytest.param(NumPy, id="numpy"),
        pytest.param(lambda: PyTorch("cpu"), id="torch-cpu"),
        pytest.param(lambda: PyTorch("cuda"), id="torch-gpu", marks=pytest.mark.gpu),
        pytest.param(CuPy, id="cupy", marks=pytest.mark.gpu),
    ]
)
def library(request):
    return request.param()


class Random:
    """Seeded operands."""

    def __init__(self):
        self.generator = np.random.default_rng(7)

    def dense(self, *shape, dtype=np.float64):
        a = self.generator.standard_normal(shape)
        if np.issubdtype(dtype, np.complexfloating):
            a = a + 1j * self.generator.standard_normal(shape)
        return a.astype(dtype)

    def sparse(self, n, dtype=np.float64):
        """Well conditioned, and not symmetric."""
        kept = self.generator.random((n, n)) < 4 / n
        return scipy.sparse.csr_array(
            (self.dense(n, n, dtype=dtype) * kept + 6 * np.eye(n)), dtype=dtype
        )


@pytest.fixture
def random():
    return Random()
