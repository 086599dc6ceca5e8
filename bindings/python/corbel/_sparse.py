"""The arrays of a SciPy, CuPy or PyTorch sparse matrix."""

from dataclasses import dataclass, replace

import scipy.sparse

from . import _arrays, _core
from ._errors import InputError
from ._libraries import Array, is_tensor, library


@dataclass(frozen=True)
class Sparse:
    format: str
    shape: tuple[int, ...]
    rows: Array
    """Offsets for "csr", and otherwise an index for each entry. Likewise `columns` for "csc"."""
    columns: Array
    values: Array
    converted_from: str | None = None
    """The caller's sparse layout, if `values` are not in the order of its `data`."""

    def buffers(self, name: str, triangle: str) -> _core.SparseBuffers:
        rows, columns = self.shape
        if rows != columns:
            raise InputError(f"the matrix is {rows} x {columns}, and must be square")
        return _core.SparseBuffers(self.format, rows, *self.parts(name), triangle)

    def parts(self, name: str) -> tuple[_core.Buffer, _core.Buffer, _core.Buffer]:
        return _flat(self.rows), _flat(self.columns), _flat(_arrays.cast(self.values, name))

    def pattern(self) -> "Sparse":
        """A copy without the values, which the caller's later changes do not reach."""
        return replace(self, rows=self.rows + 0, columns=self.columns + 0, values=None)

    def has_pattern(self, other: "Sparse") -> bool:
        return (
            (self.format, self.shape) == (other.format, other.shape)
            and _equal(self.rows, other.rows)
            and _equal(self.columns, other.columns)
        )


def is_sparse(a: Array) -> bool:
    return str(a.layout) != "torch.strided" if is_tensor(a) else hasattr(a, "tocsr")


def require_own_order(converted_from: str | None) -> None:
    """For values that come without their matrix."""
    if converted_from is not None:
        raise InputError(
            f"the matrix was converted from the layout {converted_from}, which reordered its "
            "values; give whole matrices, or start from CSR, CSC or COO"
        )


def to_sparse(a: Array, *, csr: bool = False) -> Sparse:
    """CSR, CSC and COO matrices are taken as they are, unless `csr`. Any other is converted."""
    if not is_sparse(a):
        a = _arrays.plain(a)
    if a.ndim != 2:
        raise InputError(f"the matrix has the shape {tuple(a.shape)}, and must have two dimensions")
    if is_tensor(a):
        return _from_tensor(a.detach(), csr)
    if not is_sparse(a):
        a = _compress(a)
    if a.format != "csr" and (csr or a.format not in ("csc", "coo")):
        return replace(to_sparse(a.tocsr()), converted_from=a.format)
    if a.format == "coo":
        return Sparse("coo", a.shape, a.row, a.col, _arrays.plain(a.data))
    indices = (a.indptr, a.indices) if a.format == "csr" else (a.indices, a.indptr)
    return Sparse(a.format, a.shape, *indices, _arrays.plain(a.data))


def _compress(a: Array) -> Array:
    a = _arrays.cast(a, _arrays.working_type(_arrays.type_name(a)))
    if _arrays.place(a).gpu is None:
        return scipy.sparse.csr_array(a)
    import cupyx.scipy.sparse

    return cupyx.scipy.sparse.csr_matrix(a)


def _from_tensor(a: Array, csr: bool) -> Sparse:
    layout, shape = str(a.layout).removeprefix("torch.sparse_"), tuple(a.shape)
    if layout != "torch.strided" and a.dense_dim() > 0:
        raise InputError("a sparse tensor has a dense dimension; make it sparse in both")
    if layout == "csc" and not csr:
        return Sparse("csc", shape, a.row_indices(), a.ccol_indices(), _arrays.plain(a.values()))
    if layout == "coo" and not csr:
        # The public accessors refuse a tensor with duplicates, which the solver sums.
        rows, columns = a._indices()
        return Sparse("coo", shape, rows, columns, _arrays.plain(a._values()))
    if layout != "csr":
        converted = _from_tensor(a.to_sparse().to_sparse_csr(), csr)
        return converted if layout == "torch.strided" else replace(converted, converted_from=layout)
    return Sparse("csr", shape, a.crow_indices(), a.col_indices(), _arrays.plain(a.values()))


def _flat(a: Array) -> _core.Buffer:
    return _arrays.buffer(_arrays.packed(a))


def _equal(a: Array, b: Array) -> bool:
    alike = type(library(a)) is type(library(b)) and _arrays.place(a).gpu == _arrays.place(b).gpu
    return alike and a.shape == b.shape and bool((a == b).all())
