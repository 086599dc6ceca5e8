#!/usr/bin/env python3
"""Times corbel.solve on the CPU against SciPy's spsolve, and against its own C++ phases."""

import argparse
import statistics
import time

import numpy as np
from scipy.sparse.linalg import spsolve

import corbel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="poisson3d-40")
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    a = corbel.model_problem(arguments.model)
    b = np.ones(a.shape[0])

    whole, inside = [], []
    for _ in range(arguments.repeats):
        start = time.perf_counter()
        corbel.solve(a, b, device="cpu")
        whole.append(time.perf_counter() - start)
        factor = corbel.factorize(a, device="cpu")
        factor.solve(b)
        report = factor.report
        inside.append(report.analysis_seconds + report.factor_seconds + report.solve_seconds)
        del factor
    ours, phases = statistics.median(whole), statistics.median(inside)
    print(f"corbel.solve: {ours:.4f} s, {ours / phases - 1:+.1%} on the C++ phases' {phases:.4f} s")

    by_columns = a.tocsc()
    start = time.perf_counter()
    spsolve(by_columns, b)
    theirs = time.perf_counter() - start
    print(f"spsolve: {theirs:.2f} s, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
