"""Solves with a SciPy matrix, factors new values, and counts and finds eigenvalues."""

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import eigsh

import corbel

a = corbel.model_problem("poisson2d-20")
b = np.ones(a.shape[0])
x = corbel.solve(a, b)
print(f"The residual is {np.abs(a @ x - b).max():.1e}")

# The pattern stays the same, so each shift costs only a numerical factorization.
identity = scipy.sparse.identity(a.shape[0])
factor = corbel.factorize(a, check=False)
for shift in 0.5, 1.9:
    factor.refactor(a - shift * identity)
    nearest = eigsh(a, k=1, sigma=shift, OPinv=factor.inverse_operator())[0][0]
    print(f"{factor.inertia().negative} eigenvalues lie below {shift}; nearest is {nearest:.4f}")
