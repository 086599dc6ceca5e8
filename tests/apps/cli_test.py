"""Runs the program that CORBEL_PROGRAM names, and checks its exit codes, JSON and files."""

import json
import math
import os
import pty
import resource
import signal
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = os.environ["CORBEL_PROGRAM"]
# Keys that outside scripts rely on.
ANALYSIS_KEYS = {"n", "nnz", "kind", "factor_nonzeros", "factor_flops", "seconds", "peak_bytes"}
SOLVE_KEYS = ANALYSIS_KEYS | {"device", "backward_error", "inertia"}


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class CommandLineTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_corbel(
        self, line: str, code: int = 0, prepare: Callable[[], None] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        result = subprocess.run(
            [PROGRAM, *line.split()],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=prepare,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "CORBEL_LOG_LEVEL": "0"},
        )
        self.assertEqual(result.returncode, code, (line, result.stderr))
        self.assertEqual(result.stderr == b"", code == 0, result.stderr)
        return result

    def report(self, line: str, code: int = 0) -> dict[str, Any]:
        output = self.run_corbel(line + " --json", code).stdout
        report: dict[str, Any] = json.loads(output.decode(), parse_constant=refuse_constant)
        self.assertEqual(report["status"] == "ok", code == 0)
        self.assertTrue(report["message"])
        return report

    def save(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def save_matrix(self, rows: list[list[complex]]) -> None:
        entries = [
            f"{i} {j} {value.real} {value.imag}" if self.is_complex(rows) else f"{i} {j} {value}"
            for i, row in enumerate(rows, 1)
            for j, value in enumerate(row, 1)
            if value
        ]
        field = "complex" if self.is_complex(rows) else "real"
        banner = f"%%MatrixMarket matrix coordinate {field} general"
        size = f"{len(rows)} {len(rows[0])} {len(entries)}"
        self.save("a.mtx", "\n".join([banner, size, *entries, ""]))

    @staticmethod
    def is_complex(rows: list[list[complex]]) -> bool:
        return any(value.imag for row in rows for value in row)

    def assert_solution(self, options: str, expected: list[complex]) -> dict[str, Any]:
        report = self.report(f"solve a.mtx --output x.mtx {options}")
        lines = (self.folder / "x.mtx").read_text().splitlines()[2:]
        self.assertEqual(len(lines), len(expected))
        for line, value in zip(lines, expected, strict=True):
            self.assertAlmostEqual(complex(*map(float, line.split())), value, places=5)
        return report

    def test_help_and_version(self) -> None:
        self.assertRegex(self.run_corbel("--version").stdout, rb"^corbel \d+\.\d+\.\d+\n$")
        for command in ("", "solve", "inspect", "convert", "doctor"):
            self.assertIn(b"Examples:", self.run_corbel(f"{command} --help").stdout)

    def test_solves_a_model_problem(self) -> None:
        report = self.report("solve model:kkt3d-3 --inertia --threads 2 --memory-limit 1.5GiB")
        self.assertLessEqual(SOLVE_KEYS, report.keys())
        self.assertEqual((report["n"], report["kind"], report["device"]), (81, "symmetric", "cpu"))
        self.assertEqual(report["inertia"], [54, 27, 0])
        self.assertLessEqual(report["backward_error"], 1e-14)
        self.assertLess(report["forward_error"], 1e-9)
        self.assertEqual(list(report["seconds"]), ["read", "analysis", "factor", "solve"])
        self.assertGreater(report["peak_bytes"][0], 0)
        self.assertGreater(report["host_bytes"][0], report["peak_bytes"][0])
        self.assertIn(b"for a known x", self.run_corbel("solve model:helmholtz3d-3").stdout)

    def test_every_precision_finds_the_known_solution(self) -> None:
        self.run_corbel("convert model:convection3d-3 a.mtx")
        known: list[complex] = [1 + i % 10 / 10 for i in range(27)]
        for precision in ("double", "single", "mixed"):
            report = self.assert_solution(f"--precision {precision} --transpose", known)
            self.assertEqual(report["precision"], precision)
            self.assertIsNone(report["inertia"])

    def test_right_hand_sides(self) -> None:
        self.save_matrix([[1, 2], [0, 4]])
        self.save("two.csv", "dead,wind\n5,1\n8,0\n")
        self.assertIsNone(self.assert_solution("--rhs two.csv", [1, 2, 1, 0])["forward_error"])
        self.save("row.txt", "1 10\n")
        self.assert_solution("--rhs row.txt --transpose", [1, 2])
        self.save("complex.txt", "1+2j\n4j\n")
        self.assert_solution("--rhs complex.txt", [1, 1j])
        self.save_matrix([[1j, 2], [0, 4]])
        self.assert_solution("--rhs row.txt --conjugate-transpose", [1j, 2.5 - 0.5j])
        self.save("long.txt", "1\n2\n3\n")
        self.assertIn("has 2 rows", self.report("solve a.mtx --rhs long.txt", 2)["message"])

    def test_properties(self) -> None:
        self.save_matrix([[2, 0], [0, -8]])
        self.save("b.txt", "2j\n8\n")
        options = "--rhs b.txt --kind symmetric --inertia --condition --determinant"
        report = self.assert_solution(options, [1j, -1])
        self.assertEqual(report["inertia"], [1, 1, 0])
        self.assertAlmostEqual(report["condition"], 4)
        self.assertEqual(report["determinant"]["sign"], [-1, 0])
        self.assertAlmostEqual(report["determinant"]["log_magnitude"], math.log(16))
        self.assertIn(b"-1.6e+1", self.run_corbel("solve a.mtx --determinant").stdout)

    def test_no_answer_leaves_no_file(self) -> None:
        self.save_matrix([[1, 1], [1, 1]])
        self.assertTrue(self.report("solve a.mtx --condition --determinant")["warnings"])
        self.save("b.txt", "1\n2\n")
        report = self.report("solve a.mtx --rhs b.txt --output x.npy", 1)
        self.assertEqual((report["status"], report["n"]), ("singular", 2))
        self.assertLessEqual(SOLVE_KEYS, report.keys())
        self.save_matrix([[1, 2], [2, 1]])
        report = self.report("solve a.mtx --kind spd --output x.npy", 1)
        self.assertEqual(report["status"], "not_positive_definite")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"a.mtx", "b.txt"})

    def test_single_precision_answers_for_the_matrix_as_given(self) -> None:
        self.save_matrix([[1, 0], [0, 1e-60]])
        self.report("solve a.mtx --precision single", 1)
        self.save_matrix([[1e60]])
        self.assertIn("overflows", self.report("solve a.mtx --precision single", 2)["message"])

    def test_inspect(self) -> None:
        self.save_matrix([[2, 1, 0], [1, 2, 1], [0, 1, 2]])
        report = self.report("inspect a.mtx --ranks 1")
        self.assertLessEqual(ANALYSIS_KEYS, report.keys())
        self.assertEqual([report[k] for k in ("nnz", "factor_nonzeros", "factor_flops")], [7, 5, 9])
        self.assertIn(b"predicted", self.run_corbel("inspect a.mtx").stdout)

    def test_inspect_predicts_for_ranks_without_a_gpu(self) -> None:
        for device in ("cpu", "gpu"):
            line = f"inspect model:poisson3d-16 --device {device}"
            alone, shared = self.report(line), self.report(f"{line} --ranks 4")
            self.assertEqual(alone["sent_bytes"], [0])
            self.assertEqual(shared["device"], device)
            for key in ("peak_bytes", "host_bytes", "rank_flops", "sent_bytes"):
                self.assertEqual(len(shared[key]), 4)
                self.assertGreater(min(shared[key]), 0)
            self.assertLess(max(shared["peak_bytes"]), alone["peak_bytes"][0])
            self.assertGreaterEqual(sum(shared["rank_flops"]), shared["factor_flops"])
        self.assertIn(b"by rank: ", self.run_corbel(f"{line} --ranks 2").stdout)
        self.assertIn(b"the least is ", self.run_corbel(f"{line} --ranks 64").stdout)

    def test_inspect_predicts_hybrid_memory(self) -> None:
        line = "inspect model:poisson3d-30 --device gpu"
        free = self.report(line)
        limit = free["peak_bytes"][0] // 2
        limited = self.report(f"{line} --memory-limit {limit}")
        self.assertEqual(free["host_factor_bytes"], 0)
        self.assertGreater(limited["host_factor_bytes"], 0)
        self.assertLessEqual(limited["peak_bytes"][0], limit)
        self.assertIn(b"Hybrid memory", self.run_corbel(f"{line} --memory-limit {limit}").stdout)

    def test_inspect_says_that_a_limit_is_too_small(self) -> None:
        line = "inspect model:poisson3d-20 --device gpu"
        least = self.report(line)["minimum_bytes"]
        self.assertEqual(self.report(f"{line} --memory-limit {least}")["warnings"], [])
        for options in (f"--memory-limit {least - 1}", "--memory-limit 1KiB --ranks 2"):
            (warning,) = self.report(f"{line} {options}")["warnings"]
            self.assertIn("above the memory limit", warning)

    def test_convert_keeps_any_shape(self) -> None:
        self.save_matrix([[0.1, 0, 2], [0, -3, 0]])
        for step in ("a.mtx b.npz", "b.npz c.mtx.gz", "c.mtx.gz d.npy", "d.npy e.npz"):
            self.run_corbel(f"convert {step}")
        report = self.report("convert e.npz f.mtx")
        self.assertEqual((report["rows"], report["columns"], report["nnz"]), (2, 3, 3))
        self.assertEqual((self.folder / "f.mtx").read_text(), (self.folder / "a.mtx").read_text())
        self.assertIn("square", self.report("solve a.mtx", 2)["message"])

    def test_bad_usage_and_input(self) -> None:
        self.save_matrix([[math.nan]])
        model = "solve model:poisson2d-2"
        for line, fragment in [
            ("", "give a command"),
            ("slove a.mtx", "'slove' is not a command"),
            ("solve", "MATRIX"),
            ("convert a.mtx", "OUTPUT"),
            (f"{model} --speed", "--speed"),
            (f"{model} --kind banded", "spd|symmetric"),
            (f"{model} --threads 0", "--threads"),
            (f"{model} --tolerance nan", "--tolerance"),
            (f"{model} --memory-limit 3cups", "16GiB"),
            (f"{model} --gpus 0,,1", "0,1,3"),
            (f"{model} --gpus 0,1 --device cpu", "excludes"),
            ("inspect model:poisson2d-2 --ranks 0", "--ranks"),
            (f"{model} --output x.xls", ".npy"),
            ("solve absent.mtx --output absent/x.mtx", "folder does not exist"),
            ("solve a.mtx --output a.mtx", "is the matrix"),
            ("solve a.mtx", "NaN"),
            ('solve \udcff"\x01.mtx', "cannot be opened"),
            ("inspect model:poisson3d-9999", "limit"),
        ]:
            with self.subTest(line=ascii(line)):
                self.assertIn(fragment, self.report(line, 2)["message"])
                self.assertEqual(self.run_corbel(line, 2).stdout, b"")

    def test_machine_failures(self) -> None:
        for line, status in [
            ("solve model:poisson2d-2 --device gpu", "device_failure"),
            ("solve model:poisson2d-2 --gpus 0,1", "device_failure"),
            ("solve model:poisson2d-40 --memory-limit 1KiB", "out_of_memory"),
            ("inspect model:blocks2d-9800", "out_of_memory"),
        ]:
            self.assertEqual(self.report(line, 3)["status"], status)

    def test_a_full_disk_leaves_the_old_file(self) -> None:
        def limit_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        for name in ("a.mtx", "a.npz"):
            self.save(name, "old")
            result = self.run_corbel(f"convert model:poisson2d-50 {name}", 2, limit_files)
            self.assertIn(b"cannot be written", result.stderr)
            self.assertEqual((self.folder / name).read_text(), "old")
        self.assertEqual(len(list(self.folder.iterdir())), 2)

    def test_a_terminal_shows_progress(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        # The matrix comes through a pipe, so reading lasts until the progress has been seen.
        with subprocess.Popen(
            [PROGRAM, "inspect", "/dev/stdin", "--json"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=terminal,
        ) as process:
            os.close(terminal)
            shown = b""
            while b"reading /dev/stdin ..." not in shown:
                shown += os.read(screen, 100)
            output, _ = process.communicate(b"%%MatrixMarket matrix array real general\n1 1\n2\n")
        self.assertEqual(json.loads(output)["n"], 1)


if __name__ == "__main__":
    unittest.main()
