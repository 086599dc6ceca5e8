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

    whole, added = [], []
    for _ in range(arguments.repeats):
        start = time.perf_counter()
        corbel.solve(a, b, device="cpu")
        whole.append(time.perf_counter() - start)

        # The same work, but with a report of the time in C++ during these very calls.
        start = time.perf_counter()
        factor = corbel.factorize(a, device="cpu")
        factor.solve(b)
        seconds, report = time.perf_counter() - start, factor.report
        phases = report.analysis_seconds + report.factor_seconds + report.solve_seconds
        added.append(seconds / phases - 1)
        del factor
    ours = statistics.median(whole)
    print(f"corbel.solve: {ours:.3f} s; Python adds {statistics.median(added):.1%} to the C++ time")

    by_columns = a.tocsc()
    start = time.perf_counter()
    spsolve(by_columns, b)
    theirs = time.perf_counter() - start
    print(f"spsolve: {theirs:.2f} s, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
