import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.sparse.linalg import eigsh

import corbel


def test_refactors_values_matrices_and_new_patterns(library, random):
    a, other, larger = random.sparse(20), random.sparse(20), random.sparse(25)
    factor = corbel.factorize(library.sparse(a), device=library.device)
    steps = [(library.dense(3 * a.data), 3 * a)]
    steps += [(library.sparse(m), m) for m in (2 * a, other, other.tocsc(), larger)]
    for given, matrix in steps:
        factor.refactor(given)
        b = random.dense(matrix.shape[0])
        assert_allclose(matrix @ library.host(factor.solve(library.dense(b))), b, atol=1e-13)
    assert factor.shape == (25, 25)
    assert factor.report.device == library.device


def test_shares_the_factors_among_devices(library, random):
    a, b = corbel.model_problem("poisson3d-10"), random.dense(1000)
    alone = corbel.factorize(library.sparse(a), device=library.device)
    shared = corbel.factorize(library.sparse(a), device=library.device, devices=[0, 0])
    assert_allclose(a @ library.host(shared.solve(library.dense(b))), b, atol=1e-12)
    assert shared.inertia() == alone.inertia()
    assert shared.report.host_factor_bytes == 0
    with pytest.raises(corbel.InputError, match="one device"):
        shared.factorization()


def test_sees_a_pattern_that_was_changed_in_place():
    a = scipy.sparse.csr_array(np.diag([1.0, 2.0]))
    factor = corbel.factorize(a)
    a.indices[:] = [1, 0]
    factor.refactor(a)
    assert factor.solve([1, 4]).tolist() == [2, 1]


def test_refuses_values_in_the_order_of_a_converted_layout(random):
    a = scipy.sparse.bsr_array(random.dense(4, 4), blocksize=(2, 2))
    factor, batch, values = corbel.factorize(a), corbel.factorize_batch([a, a]), a.data.ravel()
    calls = [
        lambda: factor.refactor(values),
        lambda: batch.refactor([values, values]),
        lambda: corbel.factorize_batch(a, [values]),
    ]
    for call in calls:
        with pytest.raises(corbel.InputError, match="layout bsr"):
            call()
    factor.refactor(a.tocsr())
    factor.refactor(2 * a.tocsr().data)
    assert_allclose(a @ factor.solve(np.ones(4)), 0.5)


def test_says_that_it_cannot_be_pickled():
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(corbel.factorize(np.eye(2)))


def test_stays_usable_after_bad_values(random):
    a, b = random.sparse(10), random.dense(10)
    factor = corbel.factorize(a)
    for bad in a.data[1:], a.data * np.nan, a * 1j, np.ones((3, 4)), np.full((4, 4), np.nan):
        with pytest.raises(corbel.InputError):
            factor.refactor(bad)
        factor.refactor(a)
        assert_allclose(a @ factor.solve(b), b, atol=1e-13)


def test_properties_agree_with_lapack(random):
    a = random.dense(15, 15, dtype=np.complex128)
    hermitian = a + a.conj().T
    signs = np.sign(np.linalg.eigvalsh(hermitian))
    assert corbel.factorize(hermitian).inertia() == ((signs > 0).sum(), (signs < 0).sum(), 0)
    factor = corbel.factorize(a)
    assert_allclose(factor.log_determinant(), np.linalg.slogdet(a), rtol=1e-12)
    assert 0.3 < factor.condition_estimate() / np.linalg.cond(a, 1).real < 1.01
    parts = factor.factorization()
    scaled = (parts.row_scale[:, None] * a * parts.column_scale)[parts.rows][:, parts.columns]
    assert_allclose((parts.lower @ parts.diagonal @ parts.upper).toarray(), scaled, atol=1e-12)


def test_options_and_report():
    a = corbel.model_problem("poisson2d-5")
    factor = corbel.factorize(
        a,
        precision="mixed",
        permutation=np.arange(25)[::-1],
        regularization_signs=np.ones(25, np.int8),
        regularization_size=1,
        threads=1,
    )
    assert_allclose((a + np.eye(25)) @ factor.solve(np.ones(25)), 1)
    report = factor.report
    assert (report.n, report.nonzeros, report.kind) == (25, a.nnz, "spd")
    assert (report.ordering, report.precision) == ("given", "mixed")
    assert report.backward_error <= 1e-14


def test_schur_complement(library, random):
    a, b, rows = random.sparse(20), random.dense(20, 2), [7, 2, 19]
    factor = corbel.factorize(library.sparse(a), schur_rows=rows, device=library.device)
    expected = np.linalg.inv(np.linalg.inv(a.toarray())[np.ix_(rows, rows)])
    assert_allclose(library.host(factor.schur_complement()), expected, atol=1e-12)
    assert_allclose(factor.schur_complement(sparse=True).toarray(), expected, atol=1e-12)
    on_rows = np.linalg.solve(expected, library.host(factor.condense(library.dense(b))))
    x = library.host(factor.expand(library.dense(b), library.dense(on_rows)))
    assert_allclose(a @ x, b, atol=1e-12)


def test_shift_invert():
    a, shift = corbel.model_problem("poisson2d-12"), 1.234
    inverse = corbel.factorize(
        a - shift * scipy.sparse.identity(144), check=False
    ).inverse_operator()
    found = eigsh(a, k=1, sigma=shift, OPinv=inverse, return_eigenvectors=False)
    assert_allclose(found, min(np.linalg.eigvalsh(a.toarray()), key=lambda x: abs(x - shift)))


def test_threads_may_share_a_factor(random):
    a, b = random.sparse(200), random.dense(32, 200)
    factor = corbel.factorize(a)
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(a @ np.array(list(pool.map(factor.solve, b))).T, b.T, atol=1e-12)


def test_other_threads_run_and_a_signal_interrupts():
    """The second thread signals only once it finds the first inside the library."""
    small, large = corbel.model_problem("poisson2d-3"), corbel.model_problem("poisson3d-70")
    factor = corbel.factorize(small, device="cpu", threads=1)
    solver, is_inside, main = factor._solver, threading.Event(), threading.get_ident()

    class Watched:
        def factor(self, a):
            is_inside.set()
            solver.factor(a)

    def interrupt():
        is_inside.wait()
        signal.pthread_kill(main, signal.SIGINT)

    factor._solver = Watched()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Threads now change only where the GIL is given up.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    try:
        thread.start()
        with pytest.raises(KeyboardInterrupt):
            factor.refactor(large)
    finally:
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, handler)
        thread.join()
    factor._solver = solver
    with pytest.raises(corbel.InputError):  # It did not run to its end.
        factor.inertia()
    factor.refactor(small)
    assert_allclose(small @ factor.solve(np.ones(9)), 1)


def test_a_signal_handler_cannot_change_a_factor_that_is_at_work():
    small, large = corbel.model_problem("poisson2d-3"), corbel.model_problem("poisson3d-70")
    factor = corbel.factorize(small, device="cpu", threads=1)

    def meddle(_, frame):
        if frame.f_code.co_name == "_factor" and factor.shape == large.shape:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            factor.refactor(small)

    handler = signal.signal(signal.SIGVTALRM, meddle)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
        with pytest.raises(corbel.InputError, match="signal handler"):
            factor.refactor(large)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def test_python_may_exit_while_a_daemon_thread_solves():
    program = """if True:
        import threading, time, corbel
        a, has_solved = corbel.model_problem("poisson3d-12"), threading.Event()
        def work():
            while True:
                corbel.solve(a, a.diagonal(), device="cpu", threads=1)
                has_solved.set()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        time.slow_exit = SlowExit()
        threading.Thread(target=work, daemon=True).start()
        has_solved.wait()
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


@pytest.mark.gpu
def test_orders_its_work_with_another_stream(random):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    a = random.sparse(50)
    factor = corbel.factorize(a, device="gpu", check=False)
    b = torch.zeros(50, dtype=torch.float64, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        b += 1
        x = factor.solve(b).cpu()
    assert_allclose(a @ x.numpy(), 1)
