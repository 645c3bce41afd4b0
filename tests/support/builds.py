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
VERSION = (ROOT / "VERSION.txt").read_text().strip()
LIBC = r"lib(c|dl|m|pthread|rt)\.so(\.\d)?|ld-linux.*"
ALLOCATORS = (
    r"(m|c|re|p?v)alloc|reallocarray|free|(posix_)?memalign|aligned_alloc|strn?dup|v?asprintf|_Z(n[wa]|d[la]).*"
)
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


def copy_source(destination, only_family=None):
    """The source tree as a fresh repository. With one family as its default, it builds in half the time."""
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
    if only_family:
        options = destination / "meson_options.txt"
        text, count = re.subn(r"(option\('families', .*value: )\[\]", rf"\1['{only_family}']", options.read_text())
        assert count == 1
        options.write_text(text)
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


def is_older(path, sources):
    return not path.exists() or any(path.stat().st_mtime < source.stat().st_mtime for source in sources)


def build(folder, *options):
    again = ["--reconfigure"] if (folder / "build.ninja").exists() else []
    tool("meson", "setup", folder, *again, *COMMON_OPTIONS, *options)
    tool("ninja", "-C", folder)


def cross_program(name, families=()):
    cross_file = ROOT / f"cross/{name}.ini"
    with exclusive("-".join([name, *families])) as folder:
        # Meson reads the compiler from a cross file only once.
        if is_older(folder / "build.ninja", [cross_file]):
            shutil.rmtree(folder, ignore_errors=True)
            build(folder, "--cross-file", cross_file, f"-Dfamilies={','.join(families)}")
        else:
            tool("ninja", "-C", folder)
    return folder / "clmemtest"


def cross_host_driver(name):
    """The host-memory driver, from the compiler of that cross file. Its program must have been built."""
    with exclusive(name) as folder:
        driver = folder / "host_driver.so"
        if is_older(driver, (ROOT / "tests/host_driver").glob("*.[ch]pp")):
            compile_host_driver(folder, driver)
    return driver


def compile_host_driver(folder, driver):
    targets, options = (
        {entry["name"]: entry for entry in json.loads((folder / f"meson-info/intro-{part}.json").read_text())}
        for part in ("targets", "buildoptions")
    )
    compiler = targets["clmemtest"]["target_sources"][0]["compiler"]
    # As one file, which compiles several times faster.
    source, compiled = driver.with_suffix(".cpp"), driver.with_suffix(".o")
    source.write_text("".join(f'#include "{path}"\n' for path in (ROOT / "tests/host_driver").glob("*.cpp")))
    flags = ["-std=c++17", "-fno-exceptions", "-Os", "-fPIC", "-pthread"]
    tool(*compiler, *flags, "-isystem", folder / "opencl-headers", "-c", source, "-o", compiled)
    # With the program's flags, zig reuses the run-time library that it built for the program.
    tool(*compiler, *flags, "-s", *options["cpp_link_args"]["value"], "-shared", compiled, "-o", driver)


def native_program(destination, opencl_library="", kernel_binary=""):
    """A copy of the program as built with these options. Only the families that those tests run, for speed."""
    options = [f"-Dopencl_library={opencl_library}", f"-Dkernel_binary={kernel_binary}"]
    # Another shared library means one file to compile. An archive (no PIE) or other kernels mean all of them.
    kind = "kernels" if kernel_binary else "static" if str(opencl_library).endswith(".a") else "shared"
    with exclusive(f"native-{kind}") as folder:
        build(folder, "-Dfamilies=flags,alloc,migrate", *options)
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


def assert_hardened(program, fortified=True):
    assert_full_relro(program)
    assert re.search(r"\(FLAGS_1\).*PIE", tool("readelf", "--dynamic", program))
    # For 32-bit Arm, zig links a stack protector of its own, which only the object files still name.
    objects = program.parent.glob(f"{program.name}.p/*main*.o")
    assert "__stack_chk_fail" in imports(program) or " __stack_chk_fail" in tool("readelf", "-sW", *objects)
    assert ("__vsnprintf_chk" in imports(program)) == fortified


def assert_needs_only_libc(program):
    assert needed_libraries(program)
    assert [name for name in needed_libraries(program) if not re.fullmatch(LIBC, name)] == []


def assert_no_exceptions_or_rtti(program):
    symbols = tool("readelf", "--syms", "--wide", program)
    assert re.search(r" main$", symbols, re.MULTILINE), "it is stripped"
    assert re.findall(r"__gxx_personality\w*|__cxa_throw|_ZT[IS]\w+", symbols) == []


def assert_no_trace_of_this_machine(program):
    assert dynamic_entries(program, "RPATH|RUNPATH") == []
    content = program.read_bytes()
    assert [folder for folder in (ROOT, BUILD, CACHE) if bytes(folder / "_")[:-1] in content] == []


def assert_small_and_self_contained(program, fortified=True):
    assert program.stat().st_size < 1 << 20
    assert_needs_only_libc(program)
    assert_hardened(program, fortified)
    assert "dlopen" in imports(program)
    assert [name for name in imports(program) if re.fullmatch(ALLOCATORS, name)] == []
    assert_no_trace_of_this_machine(program)
