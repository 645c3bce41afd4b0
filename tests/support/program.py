"""Running the program on a driver, and reading its TAP."""

import contextlib
import fnmatch
import functools
import os
import re
import signal
import subprocess
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLMEMTEST_BUILD", ROOT / "build-test"))
CACHE = Path(os.environ.get("CLMEMTEST_CACHE", Path.home() / ".cache/clmemtest"))
PROGRAM = BUILD / "clmemtest"
FAULTY = BUILD / "tests/faulty_driver/libfaulty_driver.so"
SIMULATED_CLOCK = FAULTY.with_name("libsimulated_clock.so")
PRELOADS = {"imports": FAULTY.with_name("libsimulated_heap.so"), "simulated_time": SIMULATED_CLOCK}
# These tests give a driver some time to go wrong. A known failure of theirs is certain only on the simulated clock.
WAITING = ["order_*", "*_wait_list", "life_leak_buffer_images"]
# These make the same calls thousands of times, which adds nothing to a test about sizes or limits.
REPEATING = ["*_growth*", "flight_wide_*"]
VENDORS = Path("/etc/OpenCL/vendors")
# Newer Debian releases, each unpacked with a C library of its own.
RELEASES = (CACHE / "rusticl25", CACHE / "rusticl26", CACHE / "pocl7-debian")
CONDA_POCL = (CACHE / "pocl7/.complete").exists()
POCL7 = CACHE / ("pocl7" if CONDA_POCL else "pocl7-debian")
# Debian builds PoCL 7 without these, and with fewer image formats.
LEFT_OUT = re.compile(
    r"^ok \d+ (\w+) # SKIP (no cl_khr_command_buffer|no sub-devices by equal|no program-scope|this device has none of)",
    re.MULTILINE,
)

# Rusticl finds no Vulkan device that is a CPU, so zink takes the place of its software driver.
ON_ZINK = {
    "RUSTICL_ENABLE": "llvmpipe",
    "GALLIUM_DRIVER": "zink",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "VK_DRIVER_FILES": str(CACHE / "rusticl26/usr/share/vulkan/icd.d/lvp_icd.json"),
}
# The file that shows a driver to be installed, and the environment that it needs.
DRIVERS = {
    "pocl3": (VENDORS / "pocl.icd", {"POCL_DEVICES": "pthread pthread"}),
    "pocl7": (POCL7 / "etc/OpenCL/vendors/pocl.icd", {"POCL_DEVICES": "cpu cpu"}),
    "intel": (CACHE / "intel/etc/OpenCL/vendors/intel-ocl-cpu.icd", {}),
    "intel-fpga": (CACHE / "intel-fpga/lib/intel-ocl-cpu/libintelocl_emu.so", {}),
    "oclgrind": (Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so"), {"OCLGRIND_DATA_RACES": "1"}),
    "rusticl": (VENDORS / "rusticl.icd", {"RUSTICL_ENABLE": "llvmpipe"}),
    "rusticl25": (CACHE / "rusticl25/etc/OpenCL/vendors/rusticl.icd", {"RUSTICL_ENABLE": "llvmpipe"}),
    "rusticl26": (CACHE / "rusticl26/etc/OpenCL/vendors/rusticl.icd", {"RUSTICL_ENABLE": "llvmpipe"}),
    "zink": (CACHE / "rusticl26/etc/OpenCL/vendors/rusticl.icd", ON_ZINK),
    "clover": (VENDORS / "mesa.icd", {"LP_CL": "1"}),
}


def require(present, what):
    """What is missing skips a test at a desk, and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def environment(driver="pocl3", **more):
    path, settings = DRIVERS[driver]
    require(path.exists(), driver)
    inherited = {name: value for name, value in os.environ.items() if name != "CL_DEVICE_TYPE"}
    return {**inherited, "OCL_ICD_VENDORS": str(path), **settings, **more}


@functools.cache
def program_in(release, original):
    """A copy of a program that takes its libraries from the release. The tools that it starts do not."""
    (loader,) = release.glob("usr/lib/*-linux-gnu*/ld-linux*.so.*")
    program = original.parent / release.name / original.name
    program.parent.mkdir(exist_ok=True)
    draft = program.with_suffix(f".{os.getpid()}")
    changes = ["--set-interpreter", loader, "--force-rpath", "--set-rpath", loader.parent]
    subprocess.run(["patchelf", *changes, "--output", draft, original], check=True)
    draft.chmod(0o755)
    return draft.replace(program)


def program_for(env, program=PROGRAM):
    """The program, or a copy of it that can load the driver of this environment."""
    driver = Path(env.get("OCL_ICD_VENDORS", ""))
    return next((program_in(release, program) for release in RELEASES if driver.is_relative_to(release)), program)


def require_conda_pocl():
    require(CONDA_POCL, "PoCL from conda-forge")


@dataclass
class Result:
    status: str  # pass, fail, skip or known
    reason: str = ""
    comments: list = field(default_factory=list)  # since the result before

    @property
    def text(self):
        return "\n".join(self.comments)

    def lines(self, key):
        """What follows `# KEY: `."""
        return [line.removeprefix(f"{key}: ") for line in self.comments if line.startswith(f"{key}: ")]


def parse(tap):
    """The results by name. Asserts that the stream is complete, and strictly of our dialect."""
    lines = tap.split("\n")
    assert lines[0] == "TAP version 13" and lines[-1] == "", tap
    results, comments, checksum = {}, [], 0
    for line in lines[2:-2]:
        if line.startswith("# "):
            comments.append(line[2:])
            continue
        match = re.fullmatch(r"(not )?ok (\d+) ([a-z0-9_]+)( # SKIP(?: ([^#]+))?)?", line)
        assert match and int(match[2]) == len(results) + 1, f"{line!r} in:\n{tap}"
        status = "fail" if match[1] else "skip" if match[4] else "pass"
        checksum = zlib.crc32(f"{match[2]} {match[3]} {status}\n".encode(), checksum)
        reason = match[5] or next((comment[5:] for comment in comments if comment.startswith("why: ")), "")
        results[match[3]] = Result("known" if reason.startswith("known failure") else status, reason, comments)
        comments = []
    statuses = [result.status for result in results.values()]
    totals = " ".join(f"{status}={statuses.count(status)}" for status in ("pass", "fail", "skip", "known"))
    assert lines[1] == f"1..{len(results)}" and lines[-2] == f"# end: {totals} checksum={checksum:08x}", tap
    return results


@dataclass
class Run:
    code: int
    out: str
    err: str

    def __post_init__(self):
        # Else a test that expects a failure could take this for its own.
        assert not re.findall("faulty driver: refused switch.*", self.out + self.err)

    @property
    def results(self):
        return parse(self.out)

    @property
    def statuses(self):
        return [result.status for result in self.results.values()]

    def named(self, status):
        return [name for name, result in self.results.items() if result.status == status]

    def lines(self, key):
        """What follows `# KEY: `, in the whole stream."""
        return re.findall(rf"^# {key}: (.*)", self.out, re.MULTILINE)

    @property
    def findings(self):
        """The class of each failed case, by TEST/CASE."""
        return dict(line.split()[:2] for line in self.lines("finding"))

    def failures(self):
        if self.code not in (0, 1):
            return self.out + self.err
        return "\n".join(f"{self.results[name].text}\nnot ok {name}" for name in self.named("fail"))


def run(*arguments, env=None, command=None, timeout=600, **options):
    env = env or environment()
    done = subprocess.run(
        [*map(str, command or [program_for(env)]), *map(str, arguments)],
        env=env,
        capture_output=True,
        timeout=timeout,
        **options,
    )
    if not CONDA_POCL and env.get("OCL_ICD_VENDORS") == str(DRIVERS["pocl7"][0]):
        lacking = [name for name, _ in LEFT_OUT.findall(done.stdout.decode())]
        if any(fnmatch.filter(lacking, str(argument).split("/")[0]) for argument in arguments if argument != "*"):
            require_conda_pocl()
    return Run(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))


def listed_tests(*arguments):
    return [line.split()[0] for line in run("--list", *arguments, env=os.environ).out.splitlines()]


def excluding(patterns):
    return [f"--exclude={pattern}" for pattern in patterns]


def faulty_settings(switches, preloaded=""):
    """The variables that select these switches, and preload the libraries that they need."""
    libraries = [str(PRELOADS[name]) for name in switches.split(",") if name in PRELOADS]
    preload = ":".join(filter(None, [preloaded, *libraries]))
    return {"FAULTY_DRIVER": switches, **({"LD_PRELOAD": preload} if preload else {})}


def faulty_environment(switches, **more):
    if "affinity" in switches:
        require_conda_pocl()
    return environment("pocl7", **{**more, **faulty_settings(switches, more.get("LD_PRELOAD", ""))})


def run_faulty(switches, *arguments, **options):
    """On the faulty driver, which wraps two devices of PoCL 7.1."""
    # Gigabytes in small pages take most of a run's time, above all in a virtual machine.
    huge_pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"} if "--full" in arguments else {}
    return run("--library", FAULTY, *arguments, env=faulty_environment(switches, **huge_pages), **options)


def processes_in_session(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, own = stat.read_text().rpartition(")")[2].split()[:4]
            if int(own) == session and state != "Z":
                found.append(int(stat.parent.name))
    return found


def wait_until(condition, seconds=300):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def running_faulty(switches, *arguments, **options):
    """Yields the running program. Asserts that it leaves no process behind."""
    env = faulty_environment(switches)
    command = [program_for(env), "--library", FAULTY, *arguments]
    options = {"stdout": subprocess.PIPE, "start_new_session": True, **options}
    with subprocess.Popen(command, env=env, **options) as child:
        try:
            yield child
            wait_until(lambda: processes_in_session(child.pid) == [])
        finally:
            for pid in processes_in_session(child.pid):
                os.kill(pid, signal.SIGKILL)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path
