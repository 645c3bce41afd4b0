"""From a trace to a C program that shows one failure."""

from __future__ import annotations

from ..status import BadInput, CannotRun
from .culprit import cut_at_culprit
from .program import c_file
from .slicing import needed_steps
from .steps import Cannot, steps_of
from .trace import Failure


def reproducer(failure: Failure, name: str, whole: bool) -> str:
    try:
        case = cut_at_culprit(steps_of(failure, name), failure)
        return c_file(failure, needed_steps(case, failure, whole), case.culprit)
    except Cannot as why:
        raise CannotRun(f"no reproducer for {failure.case}: {why}") from None
    except (LookupError, ValueError) as error:
        raise BadInput(f"'{name}' is damaged: a line of {failure.case} has the wrong arguments") from error
