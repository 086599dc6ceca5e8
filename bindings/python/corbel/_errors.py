"""The exceptions, which also derive from those that NumPy and Python raise in such cases."""

import warnings
from typing import Any

from numpy.linalg import LinAlgError


class Error(Exception):
    """The base of every exception that Corbel raises."""


class InputError(Error, ValueError):
    """A bad matrix, operand or option."""


class SingularError(Error, LinAlgError):
    """The matrix is singular and the system has no solution."""


class NotPositiveDefiniteError(Error, LinAlgError):
    """A matrix declared positive definite is not."""


class AccuracyError(Error, LinAlgError):
    """No method brought the backward error within the tolerance, or a product failed its test."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out, or the problem exceeds the memory limit."""


class DeviceError(Error, RuntimeError):
    """A GPU was required and is missing, or it failed."""


class BatchError(Error):
    """Some members of a batch failed, and all the others were finished."""

    failures: dict[int, Error]
    """The error of each member that failed."""
    result: Any
    """What the call would have returned. The solutions of the failed members are NaN."""


class CorbelWarning(UserWarning):
    """The answer stands, but with a reservation, such as a singular but consistent system."""


def error_type(status: str) -> type[Error]:
    """The exception for one of the library's statuses."""
    types: dict[str, type[Error]] = {
        "invalid_input": InputError,
        "singular": SingularError,
        "not_positive_definite": NotPositiveDefiniteError,
        "accuracy_not_reached": AccuracyError,
        "out_of_memory": OutOfMemoryError,
        "device_failure": DeviceError,
        "batch": BatchError,
    }
    return types.get(status, Error)


def warn_of_news(messages: list[str], known: list[str]) -> None:
    """One warning, as from the line that called the public function whose helper calls this."""
    if news := [message for message in messages if message not in known]:
        warnings.warn("; ".join(news), CorbelWarning, stacklevel=4)
