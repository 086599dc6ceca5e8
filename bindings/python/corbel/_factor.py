"""One sparse system: `solve`, `factorize` and the factor that it returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arrays, _core
from ._errors import warn_of_news
from ._libraries import Array
from ._records import (
    Factorization,
    Inertia,
    LogDeterminant,
    Options,
    Report,
    Trans,
    plain_options,
    require_choice,
)
from ._sparse import Sparse, is_sparse, require_own_order, to_sparse

if TYPE_CHECKING:
    from typing_extensions import Unpack


def solve(a: Array, b: Array, *, trans: Trans = "N", **options: Unpack[Options]) -> Array:
    """Returns x with A x = b, checked against A, or raises an error that names the cause.

    A is a square matrix, sparse or dense, and b a vector or matrix. Each may come from SciPy,
    NumPy, CuPy or PyTorch; x is where b is. `trans` "T" and "H" solve with A.T and A.conj().T.
    """
    matrix, b = to_sparse(a), _arrays.plain(b)
    _arrays.as_matrix(b, matrix.shape[0], "b")
    # A complex b is no reason to factor a real A in complex arithmetic, but a double one counts.
    name = _arrays.working_type(_arrays.type_name(matrix.values), _arrays.type_name(b.real))
    factor = Factor(matrix, name, options)
    x = factor._solve(b, trans)
    factor._warn()
    return x


def factorize(a: Array, **options: Unpack[Options]) -> Factor:
    """Factors a square matrix, in its own precision, for any number of solves."""
    matrix = to_sparse(a)
    factor = Factor(matrix, _arrays.working_type(_arrays.type_name(matrix.values)), options)
    factor._pattern = matrix.pattern()
    factor._warn()
    return factor


class Factor:
    """The factors of a matrix, from `factorize`. Threads that share one take turns."""

    def __init__(self, matrix: Sparse, name: str, options: Options) -> None:
        arguments = plain_options(options)
        self._triangle = str(arguments.pop("triangle", "both"))
        self._type = name
        self._n = matrix.shape[0]
        self._converted_from = matrix.converted_from
        self._pattern: Sparse | None = None
        self._warned: list[str] = []
        self._home = _arrays.Home(_arrays.place(matrix.values))
        self._solver = _core.Solver(name, arguments, self._home.stream)
        self._schur_size = len(options.get("schur_rows", ()))
        self._beside = _arrays.empty((0,), name, matrix.values)
        self._factor(matrix)

    def __repr__(self) -> str:
        report = self.report
        return f"<corbel.Factor: {report.n} rows, {self._type}, {report.kind}, {report.device}>"

    @property
    def shape(self) -> tuple[int, int]:
        return self._n, self._n

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._type)

    @property
    def report(self) -> Report:
        with self._home.using():
            return Report(**self._solver.report())

    def solve(self, b: Array, *, trans: Trans = "N") -> Array:
        """As `corbel.solve`, but b is rounded to the precision of the matrix."""
        x = self._solve(b, trans)
        self._warn()
        return x

    def refactor(self, a: Array) -> None:
        """Factors a new matrix, or new values in the order of the last matrix's `data`.

        The analysis is kept if the pattern is the same and is stored in the same way.
        """
        if not is_sparse(a) and (a := _arrays.plain(a)).ndim == 1:
            require_own_order(self._converted_from)
            self._refactor(a)
        else:
            matrix = to_sparse(a)
            with self._home.using():
                if self._pattern is not None and matrix.has_pattern(self._pattern):
                    self._converted_from = matrix.converted_from
                    self._refactor(matrix.values)
                else:
                    self._pattern = None
                    self._factor(matrix)
                    self._pattern = matrix.pattern()
        self._warn()

    def inertia(self) -> Inertia:
        """Of a real symmetric or Hermitian matrix."""
        with self._home.using():
            return Inertia(*self._solver.inertia())

    def log_determinant(self) -> LogDeterminant:
        with self._home.using():
            return LogDeterminant(*self._solver.log_determinant())

    def condition_estimate(self) -> float:
        """In the 1-norm."""
        with self._home.using():
            return self._solver.condition_estimate()

    def factorization(self) -> Factorization:
        """Copies the factors to the host."""
        with self._home.using():
            return Factorization(**self._solver.factorization())

    def schur_complement(self, *, sparse: bool = False) -> Array:
        """S on the rows of the option `schur_rows`: where A was, or a SciPy CSR array."""
        with self._home.using(self._beside):
            if sparse:
                return self._solver.sparse_schur_complement()
            s = _arrays.empty_columns(self._schur_size, self._schur_size, self._type, self._beside)
            self._solver.schur_complement(_arrays.buffer(s))
            return s

    def condense(self, b: Array, *, trans: Trans = "N") -> Array:
        """The right-hand side g of S x[schur_rows] = g, for A x = b."""
        return self._apply(self._solver.condense, self._schur_size, trans, b=(b, self._n))

    def expand(self, b: Array, x_schur: Array, *, trans: Trans = "N") -> Array:
        """The whole of x, given x[schur_rows]."""
        return self._apply(
            self._solver.expand, self._n, trans, b=(b, self._n), x_schur=(x_schur, self._schur_size)
        )

    def inverse_operator(self) -> Array:
        """The inverse of A as a SciPy `LinearOperator`, such as `OPinv` of `eigsh`."""
        from scipy.sparse.linalg import LinearOperator

        def adjoint(b: Array) -> Array:
            return self.solve(b, trans="H")

        return LinearOperator(
            self.shape, self.solve, adjoint, matmat=self.solve, rmatmat=adjoint, dtype=self.dtype
        )

    def _factor(self, matrix: Sparse) -> None:
        buffers = matrix.buffers(self._type, self._triangle)
        with self._home.using(matrix.values):
            self._n, self._converted_from = matrix.shape[0], matrix.converted_from
            self._solver.factor(buffers)

    def _refactor(self, values: Array) -> None:
        values = _arrays.packed(_arrays.cast(values, self._type))
        with self._home.using(values):
            self._solver.refactor(_arrays.buffer(values))

    def _solve(self, b: Array, trans: Trans) -> Array:
        return self._apply(self._solver.solve, self._n, trans, b=(b, self._n))

    def _apply(
        self, call: Callable[..., None], rows: int, trans: Trans, **operands: tuple[Array, int]
    ) -> Array:
        """Returns the result of call(*operands, result, trans), a vector if the operands are."""

        def work(*inputs: Array) -> Array:
            arrays = [_arrays.column_major(a) for a in inputs]
            arrays.append(_arrays.empty_columns(rows, inputs[0].shape[1], self._type, inputs[0]))
            with self._home.using(*arrays):
                call(*map(_arrays.buffer, arrays), trans)
            return arrays[-1]

        require_choice("trans", trans, Trans)
        given = {what: _arrays.plain(a) for what, (a, _) in operands.items()}
        matrices = [_arrays.as_matrix(a, operands[what][1], what) for what, a in given.items()]
        result = _arrays.apply_linear(work, self._type, *matrices)
        return result[:, 0] if given["b"].ndim == 1 else result

    def _warn(self) -> None:
        with self._home.using():
            known, self._warned = self._warned, self._solver.warnings()
        warn_of_news(self._warned, known)
