"""Plants faults in the environment and in stand-in libraries, and sees the doctor name them.

CORBEL_PROGRAM is the command line, EMULATED_DOCTOR the doctor on the emulated GPU, and STAND_INS
the folder of the stand-ins. MPIEXEC, if there is an MPI, is Open MPI's launcher.
"""

import json
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORBEL = [os.environ["CORBEL_PROGRAM"], "doctor"]
STAND_INS = Path(os.environ["STAND_INS"])
MPIEXEC = os.environ.get("MPIEXEC", "")
HAS_CUBLASLT = (STAND_INS / "gpu/libcublasLt.so.12").exists()
# Only where a hang is planted is the timeout short.
SHORT_TIMEOUT = "2"

Variables = dict[str, str]
# A sanitizer's runtime must let a stand-in come first, and leave crashes to the doctor.
BASE: Variables = {
    name: value
    for name, value in os.environ.items()
    if name in ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "CORBEL_MPI_LIBRARY")
    or name.startswith(("OPENBLAS_", "OMPI_"))
} | {"OMP_NUM_THREADS": "1", "ASAN_OPTIONS": "verify_asan_link_order=0:handle_segv=0"}
# Ranks may outnumber cores, so they must not spin; and a failed job need not be ended gently.
MPI_SETTINGS = {
    "mpi_yield_when_idle": "1",
    "btl": "self,vader",
    "pml": "ob1",
    "odls_base_sigkill_timeout": "0",
}
EMULATED: Variables = {"LD_LIBRARY_PATH": str(STAND_INS / "gpu")}


@dataclass
class Result:
    code: int
    findings: list[dict[str, str]]
    readings: dict[str, Any]

    def faults(self) -> list[str]:
        """All but a slow BLAS, which depends on timing and on what this machine has."""
        checks = [each["check"] for each in self.findings if each["severity"] != "note"]
        return [check for check in checks if check != "blas_speed"]

    def words(self, check: str) -> str:
        return " ".join(" ".join(e.values()) for e in self.findings if e["check"] == check)


def run(command: list[str], variables: Variables) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=BASE | variables, capture_output=True, text=True, timeout=300
    )


def on_ranks(command: list[str], *ranks: Variables, binding: str = "none") -> list[str]:
    line = [MPIEXEC, "--allow-run-as-root", "--oversubscribe", "--bind-to", binding]
    for name, value in MPI_SETTINGS.items():
        line += ["--mca", name, value]
    for variables in ranks:
        line += ["-np", "1", "env", *(f"{k}={v}" for k, v in variables.items()), *command, ":"]
    return line[:-1]


def from_json(command: list[str], variables: Variables) -> Result:
    done = run(command, variables)
    report = json.loads(done.stdout)
    assert report["status"] == ("ok", "fault_found")[done.returncode], done.stderr
    return Result(done.returncode, report["findings"], report)


def doctor(variables: Variables, *options: str) -> Result:
    return from_json([*CORBEL, "--json", *options], variables)


def emulated(*ranks: Variables, timeout: str = "60") -> Result:
    command = [os.environ["EMULATED_DOCTOR"], timeout]
    if len(ranks) == 1:
        done = run(command, EMULATED | ranks[0])
    else:
        done = run(on_ranks(command, *(EMULATED | each for each in ranks)), {})
    lines = [line.split("\t") for line in done.stdout.splitlines()]
    keys = ("check", "severity", "message", "remedy")
    findings = [dict(zip(keys, line, strict=True)) for line in lines if len(line) > 2]
    return Result(done.returncode, findings, {line[0]: line[1] for line in lines if len(line) == 2})


class DoctorTest(unittest.TestCase):
    def assert_names(self, result: Result, check: str, words: str) -> None:
        self.assertEqual(result.code, 1)
        self.assertIn(check, result.faults(), result.findings)
        self.assertRegex(result.words(check), words)

    def assert_sound(self, result: Result) -> None:
        self.assertEqual(result.faults(), [], result.findings)
        self.assertEqual(result.code, 1 if result.words("blas_speed") else 0)


class CommandLineTest(DoctorTest):
    def test_passes_this_machine_and_saves_only_known_variables(self) -> None:
        result = doctor({"SECRET_TOKEN": "hunter2", "CUDA_LAUNCH_BLOCKING": "0"})
        self.assert_sound(result)
        self.assertNotIn("hunter2", json.dumps(result.readings))
        (rank,) = result.readings["ranks"]
        self.assertEqual(rank["environment"]["CUDA_LAUNCH_BLOCKING"], "0")
        self.assertGreater(rank["measured"]["blas_dgemm_gflop_s"], 0)

    def test_names_variables_and_shows_them_to_a_colleague(self) -> None:
        result = doctor({"NSIGHT_CUDA_DEBUGGER": "1", "OMP_NUM_THREADS": "9000"})
        self.assert_names(result, "environment", "NSIGHT_CUDA_DEBUGGER=1")
        self.assert_names(result, "threads", "9000 threads")
        with tempfile.NamedTemporaryFile("w") as saved:
            json.dump(result.readings, saved)
            saved.flush()
            differences = doctor({}, "--compare", saved.name).readings["differences"]
            text = run([*CORBEL, "--compare", saved.name], {}).stdout
        name = "environment.NSIGHT_CUDA_DEBUGGER"
        self.assertIn({"name": name, "here": None, "other": "1"}, differences)
        self.assertRegex(text, name + r" +\(none\) +1\n")

    def test_refuses_a_bad_file_to_compare_with(self) -> None:
        for text, words in (
            ("", "is not JSON"),
            ('{"ranks": [{"host": ', "cut short"),
            ("[1]", "no readings"),
            ('{"status": "ok", "n": 3}', "no readings"),
            ('{"ranks": [{"host": 3}]}', "no section"),
            ('{"ranks": [{"host": {"cpus": [1]}}]}', "no number or text"),
            ('{"ranks": 1e999}', "out of range"),
            ("[" * 100000, "too deeply"),
            (None, "cannot be opened"),
        ):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "other.json")
                if text is not None:
                    path.write_text(text)
                done = run([*CORBEL, "--json", "--compare", str(path)], {})
            self.assertEqual(done.returncode, 2)
            self.assertRegex(json.loads(done.stdout)["message"], f"other.json: .*{words}")

    def test_names_a_bad_blas(self) -> None:
        plain = {"LD_PRELOAD": str(STAND_INS / "libblas.so")}
        result = doctor(plain | {"FAULT_BLAS": "single"})
        self.assert_names(result, "blas_result", "libblas.so.*miscomputes: dgemm")
        result = doctor(plain | {"FAULT_BLAS": "crash"})
        self.assert_names(result, "probe", r'crashed \(SIGSEGV\) at the step "BLAS products"')
        result = doctor(plain | {"FAULT_BLAS": "hang"}, "--timeout", "0.2")
        self.assert_names(result, "probe", "the BLAS hung")

    def test_names_an_old_driver(self) -> None:
        result = doctor({"LD_LIBRARY_PATH": str(STAND_INS / "old_driver")})
        if "cuda" not in result.readings["ranks"][0]["build"]:
            self.skipTest("this build has no CUDA")
        self.assert_names(result, "driver", "too old: it supports CUDA 11.4")

    def test_the_library_warns_once_if_asked(self) -> None:
        solve = [CORBEL[0], "solve", "model:poisson2d-3", "--device", "cpu"]
        self.assertEqual(run(solve, {"CUDA_LAUNCH_BLOCKING": "1"}).stderr, "")
        log = run(solve, {"CUDA_LAUNCH_BLOCKING": "1", "CORBEL_LOG_LEVEL": "2"}).stderr
        self.assertEqual(log.count("warning: CUDA_LAUNCH_BLOCKING=1"), 1)


class EmulatedCardTest(DoctorTest):
    def test_passes_a_sound_card(self) -> None:
        result = emulated({})
        self.assert_sound(result)
        self.assertEqual(result.readings["gpu.sms"], "3")
        self.assertEqual(result.readings["measured.loaded_clock_mhz"], "1980")
        self.assertEqual(result.readings.get("cublaslt.products"), "20" if HAS_CUBLASLT else None)

    def test_names_what_nvml_shows(self) -> None:
        self.assert_names(emulated({"FAULT_NVML": "hot"}), "clocks", "600 MHz.*too hot")
        self.assert_names(emulated({"FAULT_NVML": "narrow"}), "pcie", "x4, where .* x16")
        self.assert_names(emulated({"FAULT_NVML": "second"}), "weaker_gpu", "=GPU-second")
        self.assert_names(emulated({"FAULT_NVML": "crash"}), "probe", 'crashed .* "NVML"')
        self.assertIn("version mismatch", emulated({"FAULT_NVML": "mismatch"}).words("driver"))

    def test_names_a_hidden_or_unsuited_card(self) -> None:
        result = emulated({"EMULATED_CARDS": "0", "CUDA_VISIBLE_DEVICES": "3"})
        self.assert_names(result, "visible_devices", "hides the emulated GPU")
        result = emulated({"EMULATED_SM": "120", "FAULT_NVML": "mismatch"})
        self.assert_names(result, "native_code", "ARCHITECTURES=120")

    @unittest.skipUnless(HAS_CUBLASLT, "its stand-in needs the toolkit's header")
    def test_names_unwritten_tiles_on_a_share(self) -> None:
        result = emulated({"EMULATED_SMS": "2", "FAULT_CUBLASLT": "skip"})
        self.assertEqual(result.faults(), ["cublaslt", "sm_count"])
        self.assert_names(result, "cublaslt", "12.6.4 .* 16 entries unwritten .* safe share")
        self.assert_names(result, "sm_count", "2 of the 3 SMs")


@unittest.skipUnless(MPIEXEC, "there is no Open MPI")
class LadderTest(DoctorTest):
    def job(self, fault: str, call: str, culprit: int = 1, **shared: str) -> Result:
        ranks = [shared | {"CORBEL_MPI_LIBRARY": str(STAND_INS / "libmpi_faulty.so")}] * 2
        ranks[culprit] = ranks[culprit] | {"FAULT_MPI": fault, "FAULT_MPI_AT": call}
        waits = fault == "hang" or call == "layer"
        return emulated(*ranks, timeout=SHORT_TIMEOUT if waits else "60")

    def test_one_object_speaks_for_all_ranks(self) -> None:
        command = on_ranks([*CORBEL, "--json"], {}, {"CUDA_LAUNCH_BLOCKING": "1"})
        result = from_json(command, {})
        self.assertEqual(result.faults()[:1], ["environment"])
        self.assert_names(result, "ranks_differ", 'CUDA_LAUNCH_BLOCKING: "1" on rank 1')
        self.assertIn("Corbel's layer", result.readings["ranks"][0]["mpi"]["steps_passed"])

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "there is one core")
    def test_sees_ranks_bound_to_one_core(self) -> None:
        result = from_json(on_ranks([*CORBEL, "--json"], {}, binding="core"), {})
        if result.readings["ranks"][0]["host"]["unbound_cores"] > 1:
            self.assert_names(result, "binding", "rank 0 is bound to one core")

    def test_passes_sound_ranks_with_and_without_cuda_support(self) -> None:
        for claim, route in (({}, "staged"), ({"CLAIM_CUDA": "1"}, "direct")):
            result = self.job("", "", 1, **claim)
            self.assert_sound(result)
            self.assertEqual(result.readings["mpi.device_buffers"], route)

    def test_names_idle_cards_and_unlike_drivers(self) -> None:
        result = emulated({"FAULT_NVML": "second"}, {"FAULT_NVML": "older"})
        self.assert_names(result, "gpu_sharing", "1 of the 2 GPUs is idle")
        self.assert_names(result, "ranks_differ", '"570.1" on rank 1')

    def test_names_the_first_step_and_rank_to_fail(self) -> None:
        for fault, call, rank, words in (
            ("crash", "start", 0, r'"ranks answer": rank 0 crashed \(SIGSEGV\)'),
            ("crash", "host", 1, r'"host collective": rank 1 crashed \(SIGSEGV\)'),
            ("hang", "host", 1, '"host collective": rank 1 hung'),
            ("damage", "host", 1, '"host collective": .* data of rank 1 arrived damaged'),
            ("crash", "layer", 1, 'layer": rank 1 crashed.*passed: .*host collective'),
        ):
            with self.subTest(fault=fault, call=call):
                self.assert_names(self.job(fault, call, rank), "mpi", words)

    def test_names_a_missing_mpi_library(self) -> None:
        absent = {"CORBEL_MPI_LIBRARY": str(STAND_INS / "absent.so")}
        result = from_json(on_ranks([*CORBEL, "--json"], absent, absent), {})
        self.assert_names(
            result, "mpi", '"ranks answer": rank 0 failed .libcorbel_mpi did not load'
        )

    def test_names_a_false_claim_of_cuda_support(self) -> None:
        result = self.job("crash", "device", CLAIM_CUDA="1")
        self.assert_names(result, "mpi_cuda", "claims CUDA support, but lacks it.*rank 1 crashed")


if __name__ == "__main__":
    unittest.main()
