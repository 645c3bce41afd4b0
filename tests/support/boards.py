"""Running tools/board, and the streams that its tests feed it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from support.program import BUILD, PROGRAM, ROOT, Run, require

BOARD = [sys.executable, str(ROOT / "tools/board")]
DRIVER = BUILD / "tests/libhost_driver.so"
BUSYBOX = shutil.which("busybox")

# On the host driver the first two pass, and the last skips.
QUICK = ["flags_queries", "flags_errors", "migrate_images"]
ON_HOST_DRIVER = ["--library", str(DRIVER), "--max-memory", "1M"]

# Prints each argument in hexadecimal, on a line of its own.
SHOW_ARGUMENTS = '#!/bin/sh\nfor word; do printf "<%s>" "$word" | od -An -v -tx1 | tr -d " \\n"; echo; done\n'
AWKWARD_ARGUMENTS = [
    *("", " ", "two  words", "--", "-h", "--dir", "--help", "-p", "*", "~", "$HOME", "`id`", "$(id)", "a;b&c|d>e"),
    *("it's", '"', "\\", "!!", "%s", "#", "line\nbreak\n", "\t\r\x03\x04\x15\x1b\x7f", "größe", "\udcff", "x" * 10000),
]


def board(*arguments, **options):
    done = subprocess.run([*BOARD, *map(str, arguments)], capture_output=True, timeout=240, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return Run(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))


@contextmanager
def started(*command, **options):
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def board_in_background(*arguments, **options):
    return started(*BOARD, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def read_until(stream, text):
    seen = ""
    while text not in seen:
        line = stream.readline()
        assert line, f"no {text!r} in:\n{seen}"
        seen += line
    return seen


def finished(process, out="", err=""):
    process.wait(timeout=240)
    return Run(process.returncode, out + process.stdout.read(), err + process.stderr.read())


def shown_arguments(out):
    return [bytes.fromhex(line).decode(errors="surrogateescape")[1:-1] for line in out.splitlines()]


def stripped_program(folder):
    subprocess.run(["strip", "-o", folder / "clmemtest", PROGRAM], check=True)
    return folder / "clmemtest"


def busybox_only(folder):
    """A folder to serve as the whole PATH."""
    require(BUSYBOX, "busybox")
    folder.mkdir()
    subprocess.run([BUSYBOX, "--install", "-s", folder], check=True)
    return folder


def prove(tap, folder):
    require(shutil.which("prove"), "prove")
    (folder / "proved.tap").write_text(tap)
    return subprocess.run(["prove", "-e", "cat", folder / "proved.tap"], capture_output=True, text=True)


def passes(tap):
    return re.findall(r"^ok \d+ (\w+)$", tap, re.MULTILINE)


def untimed(tap):
    return re.sub(r"^(# time: \w+) [\d.]+$", r"\1", tap, flags=re.MULTILINE)


def as_printed(result_file):
    """Without the lines that only an --output file has."""
    return re.sub(r"^# (call|traits): .*\n", "", result_file, flags=re.MULTILINE)


def without_console(tap):
    return re.sub(r"^# console: .*\n", "", tap, flags=re.MULTILINE)
