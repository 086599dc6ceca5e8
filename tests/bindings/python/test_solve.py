import multiprocessing
import pickle
from functools import partial

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

import corbel

SCALARS = [np.float32, np.float64, np.complex64, np.complex128]


@pytest.mark.parametrize("dtype", SCALARS)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
def test_solves_in_every_type_and_layout(library, random, dtype, layout):
    a, b = random.sparse(30, dtype), random.dense(30, 3, dtype=dtype)
    given = library.dense(a.toarray()) if layout == "dense" else library.sparse(a.asformat(layout))
    for trans, matrix in ("N", a), ("T", a.T), ("H", a.conj().T):
        x = library.host(corbel.solve(given, library.dense(b), trans=trans, device=library.device))
        assert x.dtype == dtype
        assert_allclose(x, np.linalg.solve(matrix.toarray(), b), atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("a_type", [*SCALARS, np.int32])
@pytest.mark.parametrize("b_type", [*SCALARS, np.int64])
def test_types_are_promoted_as_numpy_does(random, a_type, b_type):
    a, b = random.sparse(12, a_type), random.dense(12, dtype=b_type)
    x, expected = corbel.solve(a, b), np.linalg.solve(a.toarray(), b)
    assert x.dtype == expected.dtype
    assert_allclose(x, expected, atol=200 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize("layout", ["bsr", "dia", "dok", "lil"])
def test_converts_other_layouts(random, layout):
    a, b = scipy.sparse.csr_matrix(random.sparse(10)), random.dense(10)
    assert_allclose(a @ corbel.solve(a.asformat(layout), b), b, atol=1e-13)


def test_takes_any_view_and_leaves_it_alone(random):
    a, block = random.sparse(10), random.dense(20, 6, dtype=np.complex128)
    block.flags.writeable = False
    record = np.zeros(10, dtype=[("flag", np.int8), ("value", np.float64)])
    record["value"] = block[:10, 0].real
    views = [
        block[::2, 1],
        block[:9:-1, ::-2],
        np.asfortranarray(block)[5:15, ::2],
        np.broadcast_to(block[:10, :1], (10, 3)),
        block[:10].astype(">c16"),
        block[:10, :0],
        record["value"],
        block[:10, 0].tolist(),
    ]
    for b in views:
        assert_allclose(corbel.solve(a, b), np.linalg.solve(a.toarray(), b), atol=1e-13)


def test_small_cases():
    assert corbel.solve([[2, 0], [1, 4]], [2, 9]).tolist() == [1, 2]
    assert corbel.solve(scipy.sparse.csr_array((0, 0)), np.zeros(0)).shape == (0,)
    duplicates = scipy.sparse.coo_array(([1.0, 3.0], ([0, 0], [0, 0])))
    assert corbel.solve(duplicates, scipy.sparse.csr_array([[8.0]])).tolist() == [[2]]


def test_takes_a_sparse_b_and_arrays_for_options(library, random):
    a, order = random.sparse(6), library.dense(np.arange(6))
    x = corbel.solve(library.sparse(a), library.sparse(a), permutation=order, check=np.True_)
    assert_allclose(library.host(x), np.eye(6), atol=1e-13)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_solves_after_its_parent():
    a, b = corbel.model_problem("poisson3d-16"), np.ones(16**3)
    solve = partial(corbel.solve, a, b, device="cpu", threads=2)
    x = solve()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.apply_async(solve).get(timeout=120), x)


def test_one_triangle_stands_for_both(random):
    a, b = corbel.model_problem("poisson2d-6"), random.dense(36)
    assert_allclose(a @ corbel.solve(scipy.sparse.tril(a), b, triangle="lower"), b, atol=1e-13)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (np.ones((2, 3)), [1, 1], {}, "must be square"),
        (np.ones(2), [1, 1], {}, "two dimensions"),
        (np.eye(2), [1, 1, 1], {}, "must have 2 rows"),
        (np.eye(2), np.ones((2, 2, 2)), {}, "must have 2 rows"),
        (np.eye(2), None, {}, "not an array"),
        (np.eye(2), ["1", "2"], {}, "not an array"),
        (np.eye(2), [[1], [1, 2]], {}, "not an array"),
        (np.eye(2), np.ones(2, "m8[s]"), {}, "not an array"),
        (np.eye(2), np.ma.array([1, 1], mask=[0, 1]), {}, "masked"),
        (np.eye(2), [1, np.nan], {}, "NaN"),
        ([[1, 0], [0, np.inf]], [1, 1], {}, "Inf"),
        (np.eye(2, dtype=np.longdouble), [1, 1], {}, "not supported"),
        (np.eye(2), [1, 1], {"kind": "lu"}, "one of 'auto', 'spd'"),
        (np.eye(2), [1, 1], {"tol": 1}, "no option named tol"),
        (np.eye(2), [1, 1], {"threads": "two"}, "threads cannot be 'two'"),
        (np.eye(2), [1, 1], {"trans": True}, "'N', 'T', 'H'"),
        (np.eye(2), [1, 1], {"permutation": [0, 0]}, "permutation"),
    ],
)
def test_names_bad_input(a, b, options, message):
    with pytest.raises(corbel.InputError, match=message):
        corbel.solve(a, b, **options)


def test_checks_indices_that_scipy_does_not(random):
    a = random.sparse(10)
    a.indices[3] = 10
    with pytest.raises(corbel.InputError):
        corbel.solve(a, np.ones(10))


def test_errors_have_types():
    ones = np.ones((2, 2))
    with pytest.raises(corbel.SingularError) as caught:
        corbel.solve(ones, [1, 2])
    assert isinstance(caught.value, np.linalg.LinAlgError)
    assert type(pickle.loads(pickle.dumps(caught.value))) is corbel.SingularError
    with pytest.raises(corbel.NotPositiveDefiniteError):
        corbel.solve([[1, 2], [2, 1]], [1, 1], kind="spd")
    with pytest.raises(corbel.OutOfMemoryError):
        corbel.solve(np.eye(2), [1, 1], memory_limit=1)


def test_warns_of_a_consistent_singular_system():
    with pytest.warns(corbel.CorbelWarning, match="singular") as caught:
        x = corbel.solve(np.ones((2, 2)), [2, 2])
    assert x.sum() == pytest.approx(2)
    assert caught[0].filename == __file__


def test_reads_files(random, tmp_path):
    a = random.sparse(8, np.complex128)
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    assert_allclose(corbel.read_matrix(tmp_path / "a.mtx").toarray(), a.toarray(), rtol=1e-15)
    with pytest.raises(corbel.InputError, match="missing"):
        corbel.read_matrix(tmp_path / "missing\udcff.mtx")
