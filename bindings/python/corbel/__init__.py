"""Linear solvers that check their own answers, for NumPy, SciPy, CuPy and PyTorch arrays.

x = corbel.solve(A, b)          # on the GPU where that is faster
factor = corbel.factorize(A)    # for many solves, new values, the inertia and more
"""

import os as _os

# First, so that a conda environment loads its own C++ runtime, and not the system's older one.
import scipy.sparse as _  # noqa: F401

from . import _core
from ._batch import Batch, factorize_batch
from ._errors import (
    AccuracyError,
    BatchError,
    CorbelWarning,
    DeviceError,
    Error,
    InputError,
    NotPositiveDefiniteError,
    OutOfMemoryError,
    SingularError,
)
from ._factor import Factor, factorize, solve
from ._files import model_problem, read_matrix
from ._matmul import matmul
from ._records import Factorization, Inertia, LogDeterminant, Options, Report
from ._resident import ResidentMatrix

__version__: str = _core.version

# A forked process, as `multiprocessing` makes, would wait for threads that it does not have.
_os.register_at_fork(before=_core.end_threads)

__all__ = [
    "AccuracyError",
    "Batch",
    "BatchError",
    "CorbelWarning",
    "DeviceError",
    "Error",
    "Factor",
    "Factorization",
    "Inertia",
    "InputError",
    "LogDeterminant",
    "NotPositiveDefiniteError",
    "Options",
    "OutOfMemoryError",
    "Report",
    "ResidentMatrix",
    "SingularError",
    "factorize",
    "factorize_batch",
    "matmul",
    "model_problem",
    "read_matrix",
    "solve",
]

# Tracebacks, help() and pickles then use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
