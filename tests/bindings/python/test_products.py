import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.sparse.linalg import cg

import corbel


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_matmul_with_its_epilogue(library, random, dtype):
    operands = [random.dense(*shape, dtype=dtype) for shape in ((3, 9, 20), (7, 20), (9, 7), (7,))]
    a, weights, c, bias = map(library.dense, operands)
    d = corbel.matmul(
        a, weights.T, alpha=0.5, c=c, beta=2, bias=bias, activation="relu", verify=True
    )
    a, weights, c, bias = (x.astype(np.float64) for x in operands)
    expected = np.maximum(0.5 * a @ weights.T + 2 * c + bias, 0)
    assert library.host(d).dtype == dtype
    assert_allclose(library.host(d), expected, atol=40 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_matmul_takes_any_view(random, dtype):
    a, b = random.dense(12, 12, dtype=dtype), random.dense(12, 12, dtype=dtype)
    pairs = [
        (a[::2, ::-3], b[:4]),
        (a.T, b[:, 3]),
        (a[3:4], b[::-1, 5:6]),
        (a[:, :0], b[:0]),
        (a[:0], b),
        (np.broadcast_to(a[0], (5, 12)), b),
    ]
    for left, right in pairs:
        assert_allclose(corbel.matmul(left, right), left @ right, atol=1e-13)


def test_matmul_of_a_vector_with_bias_and_scales(random):
    a, x, y = (random.dense(*shape, dtype=np.float16) for shape in ((6, 4), (4,), (6,)))
    d = corbel.matmul(a, x, c=y, bias=y, scale_a=2, scale_d=np.float32(0.5), dtype=np.float32)
    assert_allclose(d, a.astype(np.float32) @ x + y, atol=1e-5)
    with pytest.raises(corbel.InputError, match="one number"):
        corbel.matmul(a, x, scale_a=[1, 2])


def test_matmul_takes_the_type_of_its_result_from_numpy_too(library):
    a = library.dense(np.eye(2, dtype=np.float32))
    assert library.host(corbel.matmul(a, a, dtype=np.float16)).dtype == np.float16


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_matmul_of_the_types_that_only_pytorch_has(library, random, name):
    if not hasattr(library, "torch"):
        pytest.skip("needs PyTorch")
    torch = library.torch
    a, b = (library.dense(random.dense(16, 16)).to(getattr(torch, name)) for _ in range(2))
    d = corbel.matmul(a, b, dtype=torch.float32)
    assert_allclose(library.host(d), library.host(a.double() @ b.double()), atol=1e-4)


@pytest.mark.parametrize(
    ("b", "arguments"),
    [
        (np.ones((2, 2)), {}),
        (np.ones((2, 2, 3, 2)), {}),
        (np.ones((3, 2), np.float32), {}),
        (np.ones(3, np.float32), {}),
        (np.ones((3, 2), np.int32), {}),
        (np.ones((3, 2)), {"bias": np.ones(4)}),
        (np.ones((3, 2)), {"c": np.ones((2, 4))}),
        (np.ones((3, 2)), {"activation": "tanh"}),
        (np.ones((3, 2)), {"scale_a": 0.1}),
        (np.ones((3, 2)), {"alpha": 1j}),
        (np.ones((3, 2)), {"dtype": "quad"}),
        (np.ones((3, 2)), {"device": 0}),
        (scipy.sparse.csr_array(np.ones((3, 2))), {}),
    ],
)
def test_matmul_names_bad_input(b, arguments):
    with pytest.raises(corbel.InputError):
        corbel.matmul(np.ones((4, 3)), b, **arguments)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("layout", ["csr", "csc", "dense"])
def test_resident_matrix(library, random, dtype, layout):
    a = random.sparse(30, dtype)[:18]
    given = library.dense(a.toarray()) if layout == "dense" else library.sparse(a.asformat(layout))
    resident = corbel.ResidentMatrix(given)
    assert (resident.shape, resident.dtype, resident.device) == ((18, 30), dtype, library.device)
    x, y = random.dense(30, 3, dtype=np.complex128), random.dense(18, dtype=dtype)
    tolerance = 200 * np.finfo(dtype).eps
    assert_allclose(library.host(resident @ library.dense(x)), a @ x, atol=tolerance)
    adjoint = library.host(resident.matvec(library.dense(y), trans="H"))
    assert_allclose(adjoint, a.conj().T @ y, atol=tolerance)
    with pytest.raises(corbel.InputError, match="must have 30 rows"):
        resident @ library.dense(y)


def test_scipy_iterates_with_a_resident_matrix():
    a = corbel.model_problem("poisson2d-8")
    x, failed = cg(corbel.ResidentMatrix(a), np.ones(64))
    assert not failed
    assert_allclose(a @ x, 1, atol=1e-3)
