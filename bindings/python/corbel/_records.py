"""The options that a solver takes, and the records that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Device = Literal["auto", "cpu", "gpu"]
Trans = Literal["N", "T", "H"]
Integers = Sequence[int] | NDArray[np.integer[Any]]


class Options(TypedDict, total=False):
    """The keyword arguments of `solve`, `factorize` and `factorize_batch`."""

    kind: Literal["auto", "spd", "symmetric", "hermitian", "general"]
    device: Device
    triangle: Literal["both", "lower", "upper"]
    """The entries that stand for the matrix. Those in the other triangle are ignored."""
    precision: Literal["full", "mixed"]
    """With "mixed", the factors are in single precision while that gives double answers."""
    ordering: Literal["auto", "minimum_degree", "nested_dissection"]
    permutation: Integers
    """An ordering of your own: the k-th row to eliminate."""
    tolerance: float | None
    """The largest backward error that counts as success: 1e-14, or 1e-5 in single precision."""
    check: bool
    """False returns x as the factors give it, as shift-invert and preconditioning want."""
    delay_pivots: bool
    pivot_threshold: float
    singularity_threshold: float | None
    regularization_signs: Integers
    """Puts A + regularization_size * diag(signs) in the place of A."""
    regularization_size: float
    threads: int
    memory_limit: int
    """Bytes on the device that factors. A GPU keeps what does not fit in host memory."""
    devices: Integers
    """The GPUs that factor together, by CUDA's numbers."""
    schur_rows: Integers
    """The rows and columns of the Schur complement."""


def plain_options(options: Options) -> dict[str, Any]:
    """With Python's own numbers and lists in the place of any library's."""
    given: dict[str, Any] = dict(options)
    return {key: x.tolist() if hasattr(x, "tolist") else x for key, x in given.items()}


def require_choice(what: str, value: object, literal: object) -> None:
    if not isinstance(value, str) or value not in get_args(literal):
        names = ", ".join(map(repr, get_args(literal)))
        raise InputError(f"{what} is {value!r}, and must be one of {names}")


class Inertia(NamedTuple):
    """The numbers of positive, negative and zero eigenvalues."""

    positive: int
    negative: int
    zero: int


class LogDeterminant(NamedTuple):
    """det A = sign * exp(logabsdet), as `numpy.linalg.slogdet` has it."""

    sign: complex
    logabsdet: float


@dataclass(frozen=True)
class Factorization:
    """lower @ diagonal @ upper = (row_scale[:, None] * A * column_scale)[rows][:, columns].

    The three factors are SciPy CSR arrays, and `diagonal` may have 2 x 2 blocks.
    """

    lower: Any
    diagonal: Any
    upper: Any
    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    row_scale: NDArray[np.float64]
    column_scale: NDArray[np.float64]


@dataclass(frozen=True)
class Report:
    """What a solver found and did. Errors, steps and seconds are those of the last calls."""

    n: int
    nonzeros: int
    kind: str
    ordering: str
    device: str
    device_name: str
    device_reason: str
    factor_nonzeros: int
    factor_flops: float
    predicted_bytes: int
    peak_bytes: int
    precision: str
    perturbed_pivots: int
    delayed_pivots: int
    rank_deficiency: int
    backward_error: float
    """Row by row, and the largest over the right-hand sides. NaN if it was not checked."""
    componentwise_error: float
    refinement_steps: int
    krylov_steps: int
    steps: list[str]
    """The safeguards that were needed, in order."""
    warnings: list[str]
    analysis_seconds: float
    factor_seconds: float
    solve_seconds: float
    host_factor_bytes: int = 0
    """What a GPU keeps of the factors in host memory."""
