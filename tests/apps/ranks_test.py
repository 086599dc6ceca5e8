"""Runs `corbel solve` on several ranks. The arguments are MPI's launcher and the program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

LAUNCHER, PROGRAM = sys.argv[1:3]
# Each rank leaves its exit code in a file, since a launcher passes on only one of them.
KEEP_CODE = '"$@"; echo $? > "$0"'
BANNER = "%%MatrixMarket matrix coordinate real general\n"


class RanksTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def launch(self, lines: list[str], code: int) -> subprocess.CompletedProcess[str]:
        """Gives each rank its line, and requires the code of all."""
        command = [LAUNCHER]
        for rank, line in enumerate(lines):
            command += ["-n", "1", "sh", "-c", KEEP_CODE, f"code{rank}", PROGRAM]
            command += [*line.split(), ":"]
        result = subprocess.run(
            command[:-1],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=60,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "CORBEL_LOG_LEVEL": "0"},
        )
        codes = [int((self.folder / f"code{rank}").read_text()) for rank in range(len(lines))]
        self.assertEqual(codes, [code] * len(lines), result.stderr)
        self.assertEqual(result.stderr.count("corbel: error"), int(code != 0), result.stderr)
        return result

    def report(self, lines: list[str], code: int = 0) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(
            self.launch([f"{line} --json" for line in lines], code).stdout
        )
        return report

    def assert_solution(self, expected: list[complex]) -> None:
        lines = (self.folder / "x.mtx").read_text().splitlines()[2:]
        for line, value in zip(lines, expected, strict=True):
            self.assertAlmostEqual(complex(*map(float, line.split())), value, places=3)

    def test_models_are_made_by_rows(self) -> None:
        report = self.report(["solve model:kkt3d-6 --inertia --output x.mtx"] * 4)
        self.assertEqual((report["n"], report["nnz"]), (648, 3456))
        self.assertEqual(report["inertia"], [432, 216, 0])
        self.assertLessEqual(report["backward_error"], 1e-14)
        self.assertEqual((len(report["peak_bytes"]), len(report["host_bytes"])), (4, 4))
        self.assert_solution([1 + i % 10 / 10 for i in range(648)])

    def test_single_precision_is_checked_on_each_ranks_rows(self) -> None:
        report = self.report(["solve model:helmholtz3d-4 --precision single"] * 3)
        self.assertTrue(0 < report["backward_error"] <= 1e-5)
        self.assertLess(report["forward_error"], 1e-3)

    def test_threads_share_the_dealing_of_many_entries(self) -> None:
        report = self.report(["solve model:blocks2d-12 --precision mixed --threads 3"] * 2)
        self.assertEqual((report["precision"], report["steps"]), ("mixed", []))
        self.assertLess(report["forward_error"], 1e-10)

    def test_one_report_with_more_ranks_than_rows(self) -> None:
        text = self.launch(["solve model:poisson2d-1"] * 3, 0).stdout
        self.assertEqual(text.count("Backward error"), 1)
        self.assertRegex(text, r"Ranks +3, by MPI")

    def test_files(self) -> None:
        (self.folder / "a.mtx").write_text(BANNER + "2 2 3\n1 1 1\n1 2 2\n2 2 4\n")
        (self.folder / "b.txt").write_text("1 1j\n10 2j\n")
        report = self.report(["solve a.mtx --rhs b.txt --transpose --determinant -o x.mtx"] * 3)
        self.assertEqual(report["determinant"]["sign"], [1, 0])
        self.assert_solution([1, 2, 1j, 0])

    def test_peaks_are_as_predicted(self) -> None:
        line = "model:poisson3d-24 --device cpu --threads 1"
        predicted = self.report([f"inspect {line} --ranks 2"])["peak_bytes"]
        measured = self.report([f"solve {line}"] * 2)["peak_bytes"]
        for expected, peak in zip(predicted, measured, strict=True):
            self.assertAlmostEqual(peak / expected, 1, delta=0.15)

    def test_a_failure_ends_all_ranks_alike(self) -> None:
        (self.folder / "short.mtx").write_text(BANNER + "2 2 3\n1 1 1\n")
        (self.folder / "a.mtx").write_text(BANNER + "2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 1\n")
        model = "solve model:poisson2d-40"
        for lines, code, fragment in [
            (["solve short.mtx"] * 2, 2, "short.mtx"),
            (["solve a.mtx --speed"] * 2, 2, "--speed"),
            ([model, "solve model:poisson2d-41"], 2, "different systems"),
            (["solve a.mtx --kind spd"] * 2, 1, "positive definite"),
            ([model, f"{model} --memory-limit 1KiB"], 3, "rank 1"),
            ([f"{model} --device gpu"] * 2, 3, "GPU"),
        ]:
            with self.subTest(lines=lines):
                self.assertIn(fragment, self.report(lines, code)["message"])

    def test_a_missing_mpi_library_hides_no_bad_usage(self) -> None:
        # Each rank is then alone, so the variable that a launcher sets stands in for one.
        launched = {"PMI_RANK": "0", "PMI_SIZE": "2", "CORBEL_MPI_LIBRARY": "./absent.so"}
        for option, code, fragment in [("--inertia", 3, "did not load"), ("--speed", 2, "--speed")]:
            result = subprocess.run(
                [PROGRAM, "solve", "model:poisson2d-2", option, "--json"],
                cwd=self.folder,
                capture_output=True,
                env=os.environ | launched,
            )
            self.assertEqual(result.returncode, code)
            self.assertIn(fragment, json.loads(result.stdout)["message"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
