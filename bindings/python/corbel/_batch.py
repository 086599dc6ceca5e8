"""Many sparse systems, factored and solved together."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from . import _arrays, _core
from ._errors import BatchError, InputError, error_type, warn_of_news
from ._libraries import Array
from ._records import Inertia, Options, Report, Trans, plain_options, require_choice
from ._sparse import Sparse, is_sparse, require_own_order, to_sparse

if TYPE_CHECKING:
    from typing_extensions import Unpack


def factorize_batch(a: Array, values: Array = None, **options: Unpack[Options]) -> Batch:
    """Factors a list of matrices, or one matrix with each row of `values` as its `data`.

    If some members fail, this and the batch's methods finish the rest and raise `BatchError`.
    """
    if values is None:
        if is_sparse(a) or not hasattr(a, "__len__") or len(a) == 0:
            raise InputError("give a list of matrices, or one matrix and a row of values a member")
        members = [to_sparse(member) for member in a]
        batch = Batch(members, len(members), options)
        batch._factor_each([member.values for member in members], again=False)
        return batch
    values = _arrays.plain(values)
    if values.ndim != 2 or len(values) == 0:
        raise InputError(f"values has the shape {tuple(values.shape)}, and needs a row a member")
    batch = Batch([replace(to_sparse(a), values=values[0])], len(values), options)
    batch._factor(values, again=False)
    return batch


class Batch:
    """The factors of many matrices, from `factorize_batch`. Threads that share one take turns."""

    def __init__(self, matrices: list[Sparse], size: int, options: Options) -> None:
        """One matrix gives its pattern to all members."""
        arguments = plain_options(options)
        triangle = str(arguments.pop("triangle", "both"))
        self._type = _arrays.working_type(*(_arrays.type_name(a.values) for a in matrices))
        self._patterns = [a.pattern() for a in matrices] * (size // len(matrices))
        self._is_uniform = len(matrices) == 1
        sizes = {a.shape[0] for a in matrices}
        self._n = sizes.pop() if len(sizes) == 1 else None
        self._active = [True] * size
        self._warned: list[str] = []
        self._home = _arrays.Home(_arrays.place(matrices[0].values))
        self._batch = _core.Batch(self._type, arguments, self._home.stream)
        buffers = [a.buffers(self._type, triangle) for a in matrices]
        with self._home.using(*(part for a in matrices for part in (a.rows, a.values))):
            if self._is_uniform:
                self._batch.analyse(buffers[0], size)
            else:
                self._batch.analyse_each(buffers)

    def __len__(self) -> int:
        return len(self._patterns)

    def set_active(self, mask: Sequence[bool] | Array | None) -> None:
        """Later calls pass over the members whose flag is false, and give them NaN for x.

        They keep their factors. None makes all members active.
        """
        flags = [True] * len(self) if mask is None else _arrays.plain(mask).tolist()
        self._expect_each(flags, "the mask")
        with self._home.using():
            self._batch.set_active([int(bool(flag)) for flag in flags])
            self._active = flags

    def refactor(self, values: Sequence[Array] | Array) -> None:
        """Takes a list or an array that has a row of values, or a matrix, for each member."""
        self._factor(values, again=True)

    def solve(self, b: Sequence[Array] | Array, *, trans: Trans = "N") -> Array:
        """Takes a list of vectors or matrices, or an array of them, and returns x in that form."""
        require_choice("trans", trans, Trans)
        if isinstance(b, list | tuple):
            return self._solve_each(b, trans)
        b = _arrays.cast(_arrays.plain(b), self._type)
        if self._n is None:
            raise InputError("the members differ in size, so b must be a list")
        if b.ndim not in (2, 3) or tuple(b.shape[:2]) != (len(self), self._n):
            raise InputError(
                f"b has the shape {tuple(b.shape)}, and needs {len(self)} members of {self._n} rows"
            )
        rows = _arrays.packed(b if b.ndim == 2 else b.swapaxes(1, 2))
        x = self._unsolved(tuple(rows.shape), rows)
        block = (math.prod(rows.shape[:-1]), rows.shape[-1])
        result = x if b.ndim == 2 else x.swapaxes(1, 2)
        with self._finishing(result, rows):
            given, solved = (_arrays.buffer(a.reshape(block).T) for a in (rows, x))
            self._batch.solve(given, solved, trans)
        self._warn()
        return result

    def inertia(self, member: int) -> Inertia:
        with self._home.using():
            return Inertia(*self._batch.inertia(member))

    def report(self, member: int | None = None) -> Report:
        """Of one member, or of all: the sums of their counts, and the largest of their errors."""
        with self._home.using():
            if member is None:
                return Report(**self._batch.report())
            return Report(**self._batch.member_report(member))

    def _factor(self, values: Sequence[Array] | Array, *, again: bool) -> None:
        self._expect_each(values, "values")
        if not isinstance(values, list | tuple):
            values = _arrays.plain(values)
            if values.ndim != 2 or not self._is_uniform:
                values = list(values)
        if isinstance(values, list | tuple):
            self._factor_each([self._values_of(m, a) for m, a in enumerate(values)], again=again)
        else:
            require_own_order(self._patterns[0].converted_from)
            flat = self._flat(values)
            with self._finishing(None if again else self, flat):
                self._batch.factor(_arrays.buffer(flat), again)

    def _factor_each(self, values: list[Array], *, again: bool) -> None:
        each = [self._flat(a) for a in values]
        with self._finishing(None if again else self, *each):
            self._batch.factor_each([_arrays.buffer(a) for a in each], again)

    def _values_of(self, member: int, a: Array) -> Array:
        if not is_sparse(a) and (a := _arrays.plain(a)).ndim == 1:
            require_own_order(self._patterns[member].converted_from)
            return a
        matrix = to_sparse(a)
        if not matrix.has_pattern(self._patterns[member]):
            raise InputError(f"member {member} has a new pattern; call factorize_batch for that")
        return matrix.values

    def _solve_each(self, b: Sequence[Array], trans: Trans) -> list[Array]:
        self._expect_each(b, "b")
        given = [_arrays.cast(_arrays.plain(a), self._type) for a in b]
        columns = [
            _arrays.column_major(_arrays.as_matrix(a, pattern.shape[0], f"b[{member}]"))
            for member, (a, pattern) in enumerate(zip(given, self._patterns, strict=True))
        ]
        x = [self._unsolved((a.shape[1], a.shape[0]), a).T for a in columns]
        result = [y[:, 0] if a.ndim == 1 else y for a, y in zip(given, x, strict=True)]
        with self._finishing(result, *columns):
            inputs, outputs = ([_arrays.buffer(a) for a in each] for each in (columns, x))
            self._batch.solve_each(inputs, outputs, trans)
        self._warn()
        return result

    def _flat(self, values: Array) -> Array:
        return _arrays.packed(_arrays.cast(values, self._type)).reshape(-1)

    def _unsolved(self, shape: tuple[int, ...], beside: Array) -> Array:
        x = _arrays.empty(shape, self._type, beside)
        if not all(self._active):
            x[...] = math.nan
        return x

    def _expect_each(self, items: Array, what: str) -> None:
        if is_sparse(items) or not hasattr(items, "__len__") or len(items) != len(self):
            raise InputError(f"{what} needs one item for each of the {len(self)} members")

    @contextmanager
    def _finishing(self, result: object, *arrays: Array) -> Iterator[None]:
        """Gives a BatchError from the work inside its failures and the result."""
        with self._home.using(*arrays):
            try:
                yield
            except BatchError as error:
                outcomes = enumerate(map(self._batch.outcome, range(len(self))))
                error.result = result
                error.failures = {
                    member: error_type(status)(message)
                    for member, (status, message) in outcomes
                    if status != "ok" and self._active[member]
                }
                raise

    def _warn(self) -> None:
        known, self._warned = self._warned, self.report().warnings
        warn_of_news(self._warned, known)
