"""Building the program in other ways than the default one, and looking into the result."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from support import BUILD, CACHE, ROOT

FOLDERS = BUILD / "other-builds"
SIZE_LIMIT = 384 * 1024
HOST_DRIVER = BUILD / "tests/libhost_driver.so"
PATH = f"{CACHE / 'zig/bin'}:{os.environ['PATH']}"


def attempt(*command, env=os.environ):
    return subprocess.run(
        list(map(str, command)),
        cwd=ROOT,
        env={**env, "PATH": PATH},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def tool(*command, env=os.environ):
    done = attempt(*command, env=env)
    assert done.returncode == 0, f"{command}:\n{done.stdout}"
    return done.stdout


@contextmanager
def exclusive(name):
    """A build folder that the test processes share, so that each file is compiled once."""
    FOLDERS.mkdir(exist_ok=True)
    with open(FOLDERS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield FOLDERS / name


def cross_program(name):
    cross_file = ROOT / f"cross/{name}.ini"
    with exclusive(name) as folder:
        # Meson reads the compiler from a cross file only once.
        if (
            not (folder / "build.ninja").exists()
            or (folder / "meson-logs").stat().st_mtime < cross_file.stat().st_mtime
        ):
            shutil.rmtree(folder, ignore_errors=True)
            tool("meson", "setup", folder, "--cross-file", cross_file, "-Dwerror=true")
        tool("ninja", "-C", folder)
    return folder / "clmemtest"


def cross_host_driver(name, destination):
    """The host-memory driver, from the compiler of that cross file."""
    info = cross_program(name).parent / "meson-info"
    targets = {target["name"]: target for target in json.loads((info / "intro-targets.json").read_text())}
    compiler = targets["clmemtest"]["target_sources"][0]["compiler"]
    options = {option["name"]: option["value"] for option in json.loads((info / "intro-buildoptions.json").read_text())}
    # As one file, which compiles several times faster.
    source, compiled = destination.with_suffix(".cpp"), destination.with_suffix(".o")
    source.write_text("".join(f'#include "{path}"\n' for path in (ROOT / "tests/host_driver").glob("*.cpp")))
    flags = ["-std=c++17", "-fno-exceptions", "-Os", "-fPIC", "-pthread"]
    tool(*compiler, *flags, "-isystem", info.parent / "opencl-headers", "-c", source, "-o", compiled)
    # With the program's flags, zig reuses the run-time library that it built for the program.
    flags += ["-flto", "-s", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    tool(*compiler, *flags, *options["cpp_link_args"], "-shared", compiled, "-o", destination)
    return destination


def native_program(destination, opencl_library="", kernel_binary=""):
    """A copy of the program as built with these options."""
    options = [f"-Dopencl_library={opencl_library}", f"-Dkernel_binary={kernel_binary}"]
    with exclusive("native") as folder:
        again = ["--reconfigure"] if (folder / "build.ninja").exists() else []
        tool("meson", "setup", folder, *again, "-Dwerror=true", *options)
        tool("ninja", "-C", folder)
        shutil.copy(folder / "clmemtest", destination)
    return destination


def dynamic_entries(program, kind):
    return re.findall(rf"\((?:{kind})\).*\[(.*)\]", tool("readelf", "--dynamic", program))


def needed_libraries(program):
    return set(dynamic_entries(program, "NEEDED"))


def imports(program):
    return set(re.findall(r" UND (\w+)", tool("readelf", "--dyn-syms", "--wide", program)))


def glibc_floor(program):
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", tool("readelf", "--version-info", program))
    return max((int(major), int(minor)) for major, minor in versions)


def assert_no_trace_of_this_machine(program):
    assert dynamic_entries(program, "RPATH|RUNPATH") == []
    content = program.read_bytes()
    assert [folder for folder in (ROOT, BUILD, CACHE) if bytes(folder / "_")[:-1] in content] == []
