"""Repeated products with one matrix."""

from typing import Any

import numpy as np

from . import _arrays, _core
from ._errors import InputError
from ._libraries import Array
from ._records import Device, Trans, require_choice
from ._sparse import is_sparse, to_sparse


class ResidentMatrix:
    """A copy of a sparse or dense matrix of any shape, prepared for products with vectors.

    By default it stays on the device that holds `a`. SciPy's iterative solvers take it for A.
    """

    def __init__(self, a: Array, *, device: Device = "auto") -> None:
        require_choice("device", device, Device)
        matrix = to_sparse(a, csr=True) if is_sparse(a) else None
        values = _arrays.plain(a) if matrix is None else matrix.values
        shape = tuple(values.shape) if matrix is None else matrix.shape
        if len(shape) != 2:
            raise InputError(f"the matrix has the shape {shape}, and must have two dimensions")
        self._shape = shape[0], shape[1]
        self._type = _arrays.working_type(_arrays.type_name(values))
        self._home = _arrays.Home(_arrays.place(values))
        where = device, self._home.stream
        with self._home.using(values):
            if matrix is None:
                dense = _arrays.with_unit_stride(_arrays.cast(values, self._type))
                self._matrix = _core.Resident.dense(_arrays.buffer(dense), *where)
            else:
                parts = matrix.parts(self._type)
                self._matrix = _core.Resident.sparse(*self._shape, *parts, *where)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._type)

    @property
    def device(self) -> str:
        """Either "cpu" or "gpu"."""
        return self._matrix.device()

    def matvec(self, x: Array, *, trans: Trans = "N") -> Array:
        """A x for a vector or matrix x, where x is, in the precision of A."""
        require_choice("trans", trans, Trans)
        rows, columns = self._shape if trans == "N" else self._shape[::-1]

        def work(x: Array) -> Array:
            x = _arrays.with_unit_stride(x)
            y = _arrays.empty((rows, x.shape[1]), self._type, x)
            with self._home.using(x):
                self._matrix.multiply(_arrays.buffer(x), _arrays.buffer(y), trans)
            return y

        x = _arrays.plain(x)
        y = _arrays.apply_linear(work, self._type, _arrays.as_matrix(x, columns, "x"))
        return y[:, 0] if x.ndim == 1 else y

    def __matmul__(self, x: Array) -> Array:
        return self.matvec(x)

    def rmatvec(self, x: Array) -> Array:
        return self.matvec(x, trans="H")
