"""Matrices from files, and the model problems."""

import os
import warnings

from . import _core
from ._errors import CorbelWarning
from ._libraries import Array


def read_matrix(path: str | os.PathLike[str]) -> Array:
    """Reads any file that the command line reads, as a SciPy CSR array with both triangles."""
    matrix, remarks = _core.read_matrix(os.fsencode(path))
    for remark in remarks:
        warnings.warn(remark, CorbelWarning, stacklevel=2)
    return matrix


def model_problem(name: str) -> Array:
    """Generates a model problem, such as "poisson3d-40", as a SciPy CSR array."""
    return _core.model_problem(name)
