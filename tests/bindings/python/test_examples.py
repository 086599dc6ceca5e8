"""The examples run, and print what they should."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_scipy_example(capsys):
    runpy.run_path(str(EXAMPLES / "scipy_tour.py"), run_name="__main__")
    line = 2 - 2 * np.cos(np.pi * np.arange(1, 21) / 21)
    exact = np.add.outer(line, line).ravel()
    nearest = exact[np.abs(exact - 1.9).argmin()]
    expected = f"{(exact < 1.9).sum()} eigenvalues lie below 1.9; nearest is {nearest:.4f}"
    assert expected in capsys.readouterr().out


def test_pytorch_example(library):
    if not hasattr(library, "torch"):
        pytest.skip("needs PyTorch")
    assert runpy.run_path(str(EXAMPLES / "torch_layers.py"))["compare"](library.place) < 0.05
