"""The examples check their own results."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_scipy_example(capsys):
    runpy.run_path(str(EXAMPLES / "scipy_tour.py"), run_name="__main__")
    assert "64 eigenvalues lie below" in capsys.readouterr().out


def test_pytorch_example(library):
    if not hasattr(library, "torch"):
        pytest.skip("needs PyTorch")
    assert runpy.run_path(str(EXAMPLES / "torch_layers.py"))["compare"](library.place) < 0.05
