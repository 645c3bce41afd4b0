"""The command `bug`: it runs a failing case, and writes a short reproducer and a text for a bug tracker."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
from argparse import ArgumentError, ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..command import Command, positive
from ..files import protect, save
from ..remote.board import add_board_options, chosen_board
from ..remote.options import setting
from ..repro.c_file import c_file
from ..repro.steps import NoReproducer
from ..repro.trace import Failure, choose_failure
from ..results.capture import read_runs
from ..results.diagnosis import Diagnosis, Fault
from ..results.findings import findings
from ..status import BAD_USAGE, INCOMPLETE, NOTHING_FAILED, TEST_FAILED, BadInput, CannotRun, NoAnswer, counted, say
from .proof import FIRST_RUNS, Proof, Prover
from .target import Driver, Target
from .tracker_text import Report, describe_outcomes, tracker_text

CASE = re.compile(r"[a-z0-9_*?\[\]!^-]+(/[a-z0-9_.*?\[\]!^-]+)?")
# The options of clmemtest that decide what a case does, with the names of their values.
RUN_OPTIONS = {
    **{"--library": "PATH", "--device": "SEL", "--seed": "N", "--max-memory": "SIZE", "--arena": "SIZE"},
    **{"--timeout": "SECONDS", "--bitstream": "FILE", "--kernel-binary": "FILE", "--bank": "N"},
    **{"--opencl-version": "X.Y", "--alloc-percent": "N", "--without": "NAME", "--bulk-size": "SIZE"},
    **dict.fromkeys(("--full", "--quick", "--no-fill", "--no-execute"), ""),
}
REPEATS = 30  # the rounds in which a race gets the chance to show
EARLIER_TESTS = 5  # how many of a result file's preceding tests are tried before a case that passes by itself


@dataclass
class Task:
    """One case to reproduce, and the file for its reproducer."""

    case: str
    output: Path
    fault: Fault | None = None
    earlier_tests: tuple[str, ...] = ()


class NotReproduced(Exception):
    """The case or its reproducer ran, and did not fail."""


def add_run_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("as for clmemtest (default: those of the result file)")
    for option, value in RUN_OPTIONS.items():
        if value:
            group.add_argument(option, dest=option, metavar=value, action="append", default=[])
        else:
            group.add_argument(option, dest=option, action="store_true")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="TEST/CASE|RESULTS", help="a case that fails, or a result file")
    add("-o", "--output", metavar="FILE.c", required=True, help="the text goes beside it, to FILE.txt")
    add("--fault", metavar="N", type=positive, help="of the result file (default: each, as FILE-N.c)")
    add("--program", metavar="PATH", help="clmemtest (default: the one in PATH, in . or in build/)")
    add(
        "--cc", metavar="COMMAND", default=os.environ.get("CC") or "cc", help="the C compiler; for a board, a cross one"
    )
    add("--time-limit", metavar="SECONDS", type=positive, default=300, help="for reducing each program (300)")
    add("--after", metavar="TEST", action="append", default=[], help="a test that has to run before the case")
    add("--other-library", metavar="PATH", help="a second driver, on which the program should pass")
    add("--other-env", metavar="NAME=VALUE", type=setting, action="append", default=[], help="for the second driver")
    add_board_options(parser)
    add_run_options(parser)


def run_options_of(options: Namespace, stored_options: list[str]) -> list[str]:
    """The options to pass to clmemtest: each from the command line if it is there, and else from the result file."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_run_options(parser)
    try:
        from_file = vars(parser.parse_known_args(stored_options)[0])
    except ArgumentError as error:
        raise BadInput(f"the options in '{options.subject}' are damaged: {error}") from None
    chosen = {option: vars(options)[option] or from_file[option] for option in RUN_OPTIONS}
    flags = [option for option, value in chosen.items() if value is True]
    return flags + [f"{option}={one}" for option, value in chosen.items() if RUN_OPTIONS[option] for one in value]


def split_as_shell(text: str, what: str) -> list[str]:
    """Splits a text into words as a shell does. `what` names the text in an error message."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise BadInput(f"{what}: {error}") from None


def tasks_from_results(options: Namespace, output: Path) -> tuple[list[Task], list[str]]:
    """Returns a task for each chosen fault of a result file, and the options of that run.

    A file of format 1 or 2 has no faults. Its groups of findings are numbered instead, as `report` shows them.
    """
    run = read_runs(options.subject)[-1]
    diagnosis = Diagnosis(run)
    cases = {number: fault.rerun for number, fault in diagnosis.faults.items() if fault.kind != "broken"}
    if not diagnosis.faults:
        groups = diagnosis.grouped(finding for finding in findings(run) if finding.kind not in ("broken", "unexpected"))
        cases = {number: group.findings[0].name for number, group in enumerate(groups, 1)}
    if options.fault and options.fault not in cases:
        raise BadInput(f"'{options.subject}' has no fault {options.fault}; it has {counted(len(cases), 'fault')}")
    if not cases:
        raise BadInput(f"'{options.subject}' has no fault of the driver, so there is nothing to reproduce")
    tests_that_ran = [result.name for result in run.results if result.status != "skip"]
    tasks = []
    for number, case in cases.items():
        if not CASE.fullmatch(case) or case[0] == "-":
            raise BadInput(f"fault {number} of '{options.subject}' names no case")
        position = tests_that_ran.index(test) if (test := case.partition("/")[0]) in tests_that_ran else 0
        earlier = tuple(options.after or tests_that_ran[max(position - EARLIER_TESTS, 0) : position])
        path = output if options.fault else output.with_name(f"{output.stem}-{number}{output.suffix}")
        tasks += [Task(case, path, diagnosis.faults.get(number), earlier)] * (options.fault in (None, number))
    header = run.header()
    stored_options = split_as_shell(header.get("options", ""), f"the options in '{options.subject}'")
    for key, option in (("seed", "--seed"), ("bulk", "--bulk-size")):
        stored_options += [option, header[key].partition(",")[0]] if key in header else []
    return tasks, stored_options


def find_program(given: str | None) -> Path:
    """The path of clmemtest."""
    usual_paths = [shutil.which("clmemtest") or "clmemtest", str(Path(__file__).parents[3] / "build/clmemtest")]
    if found := next((Path(path) for path in ([given] if given else usual_paths) if os.path.isfile(path)), None):
        return found
    raise BadInput(f"there is no program '{given}'" if given else "cannot find clmemtest; name it with --program PATH")


class Session:
    """Reproduces cases with one build of clmemtest, one set of its options and one target."""

    def __init__(self, options: Namespace, run_options: list[str], target: Target) -> None:
        self.options, self.run_options, self.target = options, run_options, target
        self.program = find_program(options.program)
        files = dict(word.partition("=")[::2] for word in run_options)
        self.files = [files[option] for option in ("--bitstream", "--kernel-binary") if option in files]

    def traced_failures(self, task: Task) -> Iterator[tuple[list[Failure], str]]:
        """Traces the case in up to four ways, and yields the failures and the trace's path whenever it fails.

        The case first runs by itself. Then it runs with its whole test, and after the earlier tests, since those may
        damage the driver's state. Last it runs many times, in case the fault is a race.
        """
        test = task.case.partition("/")[0]
        case_alone = task.case.removesuffix("/outside_cases")
        attempts = [[case_alone]] if case_alone == test else [[case_alone], [test]]
        if task.earlier_tests:
            attempts.append([*task.earlier_tests, test])
        for patterns in [*attempts, [f"--repeat={REPEATS}", case_alone]]:
            keep_going = ["--keep-going"] * (patterns[-1] != case_alone or patterns[0] in task.earlier_tests)
            result, trace = self.target.trace(self.program, [*self.run_options, *keep_going, *patterns])
            if result.status == BAD_USAGE:
                raise BadInput(result.output.strip())
            if result.status not in (NOTHING_FAILED, TEST_FAILED) or not trace.exists():
                why = re.search(r"^Bail out!.*", result.output, re.MULTILINE | re.DOTALL)
                raise CannotRun(
                    f"clmemtest ended with status {result.status}: {why[0] if why else result.output[-500:]}".strip()
                )
            if failures := choose_failure(str(trace), case_alone)[0]:
                yield failures, str(trace)
            elif skipped := re.search(rf"^ok \d+ {re.escape(test)} # SKIP (.*)", result.output, re.MULTILINE):
                raise NotReproduced(f"the test is skipped here: {skipped[1]}")

    def reproduce(self, task: Task) -> tuple[Prover, Proof]:
        """Finds a reproducer that fails, and reduces it. Raises NotReproduced if there is none."""
        why = f"it passes by itself, after the cases before it, and in {REPEATS} rounds"
        for failures, trace in self.traced_failures(task):
            driver = Driver(failures[0].header.get("library", "libOpenCL.so.1"))
            prover = Prover(self.target, driver, self.files, self.options.time_limit)
            try:
                unreduced = prover.find_failing_reproducer(failures, trace)
                if proof := unreduced and prover.reduce_and_confirm(*unreduced):
                    return prover, proof
            finally:
                prover.progress.show("")
            why = f"{failures[0].case} fails, but a program that makes the same calls does not"
            why += f". It could not tell, with {prover.inconclusive_output}" * bool(prover.inconclusive_output)
        raise NotReproduced(why)

    def write_report(self, task: Task) -> None:
        """Reproduces one case, and writes its C file and its text."""
        prover, proof = self.reproduce(task)
        reproducer, options = proof.reproducer, self.options
        source = c_file(reproducer)
        report = Report(proof, task.output.name, task.fault, [], None)
        if reproducer.symptom in ("crash", "hang"):
            to_debug = prover.with_short_timeout(reproducer, None)
            seconds, hangs = prover.seconds_until_kill(to_debug), reproducer.symptom == "hang"
            report.backtrace = self.target.backtrace(c_file(to_debug), prover.driver, self.files, seconds, hangs)
        if options.other_library or options.other_env:
            other = Driver(options.other_library or prover.driver.library, dict(options.other_env))
            name = " ".join([other.library, *map("=".join, options.other_env)])
            report.other_driver = name, prover.run_series(reproducer, FIRST_RUNS, other)
        prover.progress.show("")
        save(str(task.output), source.encode())
        save(str(task.output.with_suffix(".txt")), tracker_text(report).encode())
        lines = f"{counted(source.count(chr(10)), 'line')}, from {proof.lines_before_reduction:,}"
        failure = reproducer.failure
        say(f"{task.output}: {failure.case}, {failure.kind}: {lines}; {describe_outcomes(proof.series)}")
        if report.other_driver:
            say(f"on the second driver it {describe_outcomes(report.other_driver[1])}")
        if not proof.is_fully_reduced:
            say("it is not fully reduced; a larger --time-limit may help")


def write_bug_reports(options: Namespace) -> int:
    output, inputs = Path(options.output), [str(find_program(options.program))]
    if output.suffix != ".c" or not output.parent.is_dir():
        raise BadInput(f"-o needs a name that ends in .c, in a folder that exists, and not '{options.output}'")
    if options.subject == "-" or os.path.isfile(options.subject):
        tasks, stored_options = tasks_from_results(options, output)
        inputs.append(options.subject)
    elif options.fault or not CASE.fullmatch(options.subject) or "." in options.subject.partition("/")[0]:
        raise BadInput(f"'{options.subject}' is no result file" + " and no TEST/CASE" * (not options.fault))
    else:
        tasks, stored_options = [Task(options.subject, output, None, tuple(options.after))], []
    protect(inputs, [("--output", str(task.output.with_suffix(end))) for task in tasks for end in (".c", ".txt")])
    run_options, compiler = run_options_of(options, stored_options), split_as_shell(options.cc, "--cc") or ["cc"]
    status = NOTHING_FAILED
    with chosen_board(options) as board, tempfile.TemporaryDirectory(prefix="clmemtest-bug.") as folder:
        session = Session(options, run_options, Target(board, compiler, dict(options.env), Path(folder)))
        for task in tasks:
            try:
                session.write_report(task)
            except (NotReproduced, NoReproducer) as why:
                say(f"{task.case} is not reproduced, and {task.output} is not written: {why}")
                status = max(status, TEST_FAILED if isinstance(why, NotReproduced) else INCOMPLETE)
            except NoAnswer as why:
                raise CannotRun(f"{why}. If {task.case} kills the board, see `repro --board-died`") from None
    return status


BUG = Command("bug", "reduce a failing case to a short C program, by running it", add_options, write_bug_reports)
