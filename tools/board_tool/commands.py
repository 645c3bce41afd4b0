"""What each command does, from its options to its exit status."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from . import expectations
from .baseline import baseline
from .boards import read_boards
from .capture import read_runs
from .compare import compare, describe
from .files import protect, save
from .findings import counted
from .job import Job
from .junit import junit
from .page import page
from .repro import reproducer
from .repro.trace import choose_failure
from .results import Run
from .serial_console import SerialConsole
from .ssh import Ssh
from .status import BAD_USAGE, NOTHING_FAILED, TEST_FAILED, BadInput, CannotRun, say
from .watch import Link, Reboots, watch

SSH_OPTIONS = {"-p": "PORT", "-i": "IDENTITY", "-l": "USER", "-F": "CONFIG", "-J": "JUMP_HOST", "-o": "OPTION"}


def make_job(options: Namespace, inputs: list[str], capture: str | None = None) -> Job:
    paths = [Path(name) for name in (options.program, *options.copy)]
    files = {path.name: path.read_bytes() for path in paths}
    if len(files) < len(paths):
        raise BadInput("two of the files to copy have the same name")
    if any(name.startswith((".run", ".piece", ".probe", ".stderr")) for name in files):
        raise BadInput("the names .run, .piece, .probe and .stderr are taken on the board; rename the file")
    if options.copy and not options.dir:
        raise BadInput("--copy needs --dir, the folder in which the program will find the file")
    if options.reset and not options.reboots:
        raise BadInput("--reset needs --reboots N")
    if options.reboots and "--resume" not in options.arguments:
        raise BadInput("--reboots needs --output FILE --resume among the program's arguments")
    if any(os.path.basename(name) in ("", ".", "..") for name in options.fetch):
        raise BadInput("--fetch needs the name of a file, not of a folder")
    outputs = [("--capture", capture), *(("--fetch", os.path.basename(name)) for name in options.fetch)]
    protect([*map(str, paths), *inputs], outputs)
    return Job(
        files, options.arguments, dict(options.env), options.dir and os.path.join(".", options.dir), options.fetch
    )


def run_job(link: Link, job: Job, options: Namespace) -> int:
    status = watch(link, job, Reboots(options.reboots, options.reset, options.wait))
    for name in job.wanted:
        content = job.fetched.get(name, "the board did not get that far")
        if isinstance(content, bytes):
            save(os.path.basename(name), content)
        else:
            say(f"cannot fetch '{name}': {content}")
            status = max(status, BAD_USAGE)
    return status


def run_over_ssh(options: Namespace) -> int:
    passed = [word for flag in SSH_OPTIONS for value in getattr(options, flag[1]) for word in (flag, value)]
    job = make_job(options, [*options.i, *options.F])
    return run_job(Ssh(options.target, passed, options.silence).lines, job, options)


def run_over_serial(options: Namespace) -> int:
    job = make_job(options, [options.target], options.capture)
    with ExitStack() as files:
        capture = files.enter_context(open(options.capture, "wb", buffering=0)) if options.capture else None
        console = SerialConsole(options.target, options.baud, options.login, options.silence, capture)
        status = run_job(console.lines, job, options)
    return status


def clean_log(options: Namespace) -> int:
    runs = read_runs(options.file)
    if options.run:
        if options.run > len(runs):
            raise BadInput(f"--run {options.run}: the last run in '{options.file}' is number {len(runs)}")
        runs = [runs[options.run - 1]]
    print(*runs[-1].tap(), sep="\n")
    if strays := runs[-1].strays:
        say(f"{len(strays)} messages may be cut: text that followed them was left out, such as {strays[0][:80]!r}")
    if len(runs) > 1:
        for number, run in enumerate(runs, 1):
            say(f"run {number}: {run.problem or run.totals()}")
        say(f"printed run {len(runs)}, and the exit status is for all; choose one with --run N")
    elif runs[0].problem:
        say(runs[0].problem)
    return max(run.exit_status() for run in runs)


def write_report(options: Namespace) -> int:
    protect(options.files, [("--output", options.output or None)])
    boards = read_boards(options.files)
    as_junit = options.format == "junit" if options.format else (options.output or "").lower().endswith(".xml")
    text = junit(boards) if as_junit else page(boards)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    return NOTHING_FAILED


def write_baseline(options: Namespace) -> int:
    path = options.update
    protect(options.files, [("--update", path)])
    old = expectations.parse(Path(path).read_bytes(), path) if path and os.path.exists(path) else []
    runs = []
    for name in options.files:
        for run in read_runs(name):
            if run.problem:
                raise CannotRun(f"'{name}' has a run that is not whole, and makes no baseline: {run.problem}")
            runs.append(run)
    content = baseline(runs, old).encode(errors="surrogateescape")
    if len(content) > expectations.LARGEST_FILE:
        raise BadInput("the baseline would be larger than the 1 MiB that --expect takes: cover some tests by a glob")
    if path:
        save(path, content)
    else:
        sys.stdout.write(content.decode())
    return NOTHING_FAILED


def only_run(path: str) -> Run:
    runs = read_runs(path)
    if len(runs) > 1:
        raise BadInput(f"'{path}' has {len(runs)} runs: take one out with `log --run N`")
    return runs[0]


def compare_runs(options: Namespace) -> int:
    old, new = only_run(options.old), only_run(options.new)
    if old.problem:
        say(f"the old run is not whole: {old.problem}")
    changes = compare(old, new, options.slower)
    print(*describe(changes), sep="\n")
    return TEST_FAILED if changes.any_for_the_worse else NOTHING_FAILED


def write_reproducer(options: Namespace) -> int:
    protect([options.file], [("--output", options.output or None)])
    failure, others = choose_failure(options.file, options.case, options.board_died)
    text = reproducer(failure, options.file, options.whole)
    if options.output:
        save(options.output, text.encode())
    else:
        sys.stdout.write(text)
    more = f"; {counted(others, 'other case')} failed too, see --case" * (others != 0)
    say(f"{failure.case}: {failure.kind}, {counted(text.count(chr(10)), 'line')}{more}")
    return NOTHING_FAILED
