"""Building the program in other ways than the default one, and looking into the result."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.program import BUILD, CACHE, ROOT

FOLDERS = BUILD / "other-builds"
# The precompiled header shortens each build.
COMMON_OPTIONS = ("-Dwerror=true", "-Db_pch=true")
SIZE_LIMIT = 384 * 1024
VERSION = (ROOT / "VERSION.txt").read_text().strip()
LIBC = r"lib(c|dl|m|pthread|rt)\.so(\.\d)?|ld-linux.*"
HOST_DRIVER = BUILD / "tests/libhost_driver.so"
PATH = f"{CACHE / 'zig/bin'}:{os.environ['PATH']}"


def attempt(*command, env=os.environ, cwd=ROOT):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**env, "PATH": PATH},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def tool(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout}"
    return done.stdout


def copy_source(destination):
    """The source tree as a fresh repository, whether or not this one is."""
    built = [path.parent for path in ROOT.glob("*/build.ninja")]
    ignored = shutil.ignore_patterns(".git", ".*_cache", "__pycache__")
    shutil.copytree(
        ROOT,
        destination,
        ignore=lambda folder, names: {
            *ignored(folder, names),
            *(name for name in names if Path(folder, name) in built),
        },
    )
    git = ["git", "-C", destination, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-gpg-sign", "-m", "All files"]):
        tool(*git, *command)
    return destination


@contextmanager
def exclusive(name):
    """A build folder that the test processes share, so that each file is compiled once."""
    FOLDERS.mkdir(exist_ok=True)
    with open(FOLDERS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield FOLDERS / name


def cross_program(name, families=()):
    cross_file = ROOT / f"cross/{name}.ini"
    with exclusive("-".join([name, *families])) as folder:
        # Meson reads the compiler from a cross file only once.
        if (
            not (folder / "build.ninja").exists()
            or (folder / "meson-logs").stat().st_mtime < cross_file.stat().st_mtime
        ):
            shutil.rmtree(folder, ignore_errors=True)
            tool(
                "meson",
                "setup",
                folder,
                "--cross-file",
                cross_file,
                *COMMON_OPTIONS,
                f"-Dfamilies={','.join(families)}",
            )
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
    """A copy of the program as built with these options. Only the families that those tests run, for speed."""
    options = [
        "-Dfamilies=flags,alloc,migrate",
        f"-Dopencl_library={opencl_library}",
        f"-Dkernel_binary={kernel_binary}",
    ]
    with exclusive("native") as folder:
        again = ["--reconfigure"] if (folder / "build.ninja").exists() else []
        tool("meson", "setup", folder, *again, *COMMON_OPTIONS, *options)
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


def segments(program):
    """Each as (type, start in memory, end in memory, flags, alignment)."""
    rows = re.findall(
        r"^ +(\w+) +0x\w+ (0x\w+) 0x\w+ 0x\w+ (0x\w+) (...) (\w+)$", tool("readelf", "-lW", program), re.MULTILINE
    )
    return [(kind, int(at, 0), int(at, 0) + int(size, 0), flags, int(page, 0)) for kind, at, size, flags, page in rows]


def assert_full_relro(program):
    """The tables of addresses are read-only before main starts, and no memory is both writable and executable."""
    found = segments(program)
    assert [flags for _, _, _, flags, _ in found if "WE" in flags] == []
    [(start, end)] = [(start, end) for kind, start, end, _, _ in found if kind == "GNU_RELRO"]
    assert end % 4096 == 0
    tables = re.findall(r"\] \.(?:got|got\.plt|dynamic) +\w+ +(\w+) \w+ (\w+)", tool("readelf", "-SW", program))
    assert tables and all(start <= int(at, 16) <= end - int(size, 16) for at, size in tables)
    assert re.search(r"\(FLAGS(_1)?\).*NOW", tool("readelf", "--dynamic", program))


def assert_needs_only_libc(program):
    assert [name for name in needed_libraries(program) if not re.fullmatch(LIBC, name)] == []


def assert_no_exceptions_or_rtti(program):
    symbols = tool("readelf", "--syms", "--wide", program)
    assert re.search(r" main$", symbols, re.MULTILINE), "it is stripped"
    assert re.findall(r"__gxx_personality\w*|__cxa_throw|_ZT[IS]\w+", symbols) == []


def assert_no_trace_of_this_machine(program):
    assert dynamic_entries(program, "RPATH|RUNPATH") == []
    content = program.read_bytes()
    assert [folder for folder in (ROOT, BUILD, CACHE) if bytes(folder / "_")[:-1] in content] == []
