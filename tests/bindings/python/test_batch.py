import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import corbel


def with_values(a, values):
    return scipy.sparse.csr_array((values, a.indices, a.indptr)).toarray()


def test_uniform(library, random):
    a = random.sparse(12)
    values = a.data + 0.1 * random.dense(5, a.nnz)
    batch = corbel.factorize_batch(library.sparse(a), library.dense(values), device=library.device)
    for scale, b in (1, random.dense(5, 12)), (2, random.dense(5, 12, 3)):
        x = library.host(batch.solve(library.dense(b), trans="T"))
        for member in range(len(batch)):
            matrix = with_values(a, scale * values[member])
            assert_allclose(matrix.T @ x[member], b[member], atol=1e-13)
        batch.refactor(library.dense(2 * values))
    assert batch.report().n == 60
    assert batch.report(4).backward_error <= 1e-14


def test_members_of_different_sizes_and_kinds(library, random):
    matrices = [random.sparse(9), -corbel.model_problem("poisson2d-4"), random.sparse(1)]
    batch = corbel.factorize_batch([library.sparse(a) for a in matrices], device=library.device)
    batch.refactor([library.sparse(2 * a) for a in matrices])
    b = [random.dense(9), random.dense(16, 2), random.dense(1)]
    for a, x, rhs in zip(matrices, batch.solve([library.dense(r) for r in b]), b, strict=True):
        assert_allclose(2 * a @ library.host(x), rhs, atol=1e-13)
    assert batch.inertia(1) == (0, 16, 0)


def test_a_stack_of_matrices_is_not_taken_for_values(random):
    stack, b = random.dense(2, 3, 3), random.dense(2, 3, 1)
    batch = corbel.factorize_batch(stack)
    batch.refactor(2 * stack)
    assert_allclose(2 * stack @ batch.solve(b), b)
    with pytest.raises(corbel.InputError, match="pattern"):
        corbel.factorize_batch([scipy.sparse.csc_array(a) for a in stack]).refactor(stack)


def test_a_failed_member_spoils_no_other():
    values = np.array([[2.0, 1, 1, 2], [1, 1, 1, 1], [np.nan, 0, 0, 1], [1, 0, 0, 1]])
    with pytest.raises(corbel.BatchError) as caught:
        corbel.factorize_batch(np.ones((2, 2)), values)
    assert list(caught.value.failures) == [2]
    batch = caught.value.result
    batch.set_active([True, True, False, True])
    with pytest.raises(corbel.BatchError) as caught:
        batch.solve(np.tile([3.0, 0.0], (4, 1)))
    assert {m: type(e) for m, e in caught.value.failures.items()} == {1: corbel.SingularError}
    assert_allclose(caught.value.result, [[2, -1], [np.nan] * 2, [np.nan] * 2, [3, 0]])


def test_names_bad_input(random):
    a = random.sparse(6)
    batch = corbel.factorize_batch([a, a])
    calls = [
        lambda: corbel.factorize_batch(a),
        lambda: corbel.factorize_batch([]),
        lambda: corbel.factorize_batch(a, a.data),
        lambda: corbel.factorize_batch(a, np.ones((2, a.nnz + 1))),
        lambda: batch.refactor([a]),
        lambda: batch.refactor([a, a.T.tocsr()]),
        lambda: batch.solve(np.ones((3, 6))),
        lambda: batch.solve(np.ones((2, 5))),
        lambda: batch.solve(np.ones((2, 12))),
        lambda: batch.solve(np.ones((2, 6)), trans=True),
        lambda: corbel.factorize_batch([a, np.eye(2)]).solve(np.ones((2, 8))),
        lambda: corbel.factorize_batch([np.eye(1), np.eye(3)]).refactor(np.ones((2, 2))),
        lambda: batch.solve([np.ones(6), np.ones(6) * 1j]),
        lambda: batch.set_active([True]),
        lambda: batch.report(2),
    ]
    for call in calls:
        with pytest.raises(corbel.InputError):
            call()
