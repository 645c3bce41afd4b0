"""Which checks a correct driver is bound to pass after an edit, and what each comparison then expects."""

from __future__ import annotations

from dataclasses import replace

from ..repro.data import Run
from ..repro.steps import MEMORY_OBJECTS, Ref, Step
from .accesses import Illegal, Reference
from .memory import Contents, Unproven, require
from .model import Model

SAMPLE = 32  # bytes at each end of a run, by which the model's prediction is held against the trace
RECORD_SIZE = 24  # of a checking kernel, in kernels/pattern.cl


def agree(first: Run, second: Run) -> bool:
    if (first.data, first.offset) == (second.data, second.offset):
        return True
    places = {*range(min(first.size, SAMPLE)), *range(max(first.size - SAMPLE, 0), first.size)}
    return all(first.data.byte(first.offset + at) == second.data.byte(second.offset + at) for at in places)


def learn(reference: Reference, found: Contents, expected: tuple[Run, ...]) -> bool:
    """The trace says what the results hold. Returns whether it confirms all that the model has computed itself."""
    for wanted in expected:
        runs = found.get(wanted.start, wanted.end)
        if sum(run.size for run in runs) != wanted.size:
            return False
        for run in runs:
            part = wanted.moved(-wanted.start).clipped(run.start, run.end)
            if run.data.kind == "result":
                reference.results[run.data].put(run.offset, run.offset + run.size, [part.moved(-part.start)])
            elif not agree(run, part) or run.data.compared != part.data.compared:
                return False
    return True


def comparison(model: Model, step: Step) -> Step | None:
    ref, view = step.arguments[0], model.view(step.arguments[0])
    start, end = view.locate(ref.offset, step.arguments[1])
    if start == end:
        return None
    model.by_pointer(ref, [(start, end)], False)
    require(model.is_proven and model.counts[ref.object] > 0)
    found = model.read(view, [(start, end)])
    if model.learns and not learn(model.reference, found, step.runs):
        model.reference.mispredicted.add(step.line)
    require(step.line not in model.reference.mispredicted)
    for run in [run for run in found.runs if run.data.kind == "result"]:
        known = model.reference.results.get(run.data, Contents())
        found.put(run.start, run.end, known.get(run.offset, run.offset + run.size))
    runs = tuple(found.get(0, end - start))
    return replace(step, arguments=(ref, end - start), runs=runs) if runs else None


def is_needed(model: Model, step: Step) -> bool:
    """Whether the object of an `alive` still has a reference, or a command that cannot be complete."""
    item, until = step.uses[0], step.uses[1:]
    holders = [other for other in model.views if other.kind in MEMORY_OBJECTS and item in model.with_parents(other)]
    holders += [commands for commands, parts in model.recorded.items() if any(item in part.uses for part, _ in parts)]
    held = any(model.counts[holder] for holder in [item, *holders])
    waiting = [*model.order.unset.values(), *(model.order.bits.get(event, 0) for event in until)]
    return held or any(bit & model.users[item] for bit in waiting)


def prove(model: Model, step: Step) -> None:
    """Raises Unproven unless a correct driver must pass this check, which is no comparison."""
    verb, order = step.verb, model.order
    subject = step.uses[0] if step.uses else None
    counted = step.uses[1:] if verb in ("alive", "destroyed") else step.uses
    require(all(model.counts[used] > 0 for used in counted if used in model.makers))
    if verb in ("exists", "limits", "pitches", "succeeded") or subject is None:
        return
    if verb == "tally":
        view, ref = model.view(step.arguments[0]), step.arguments[0]
        start, end = view.locate(ref.offset, step.arguments[1] * RECORD_SIZE)
        model.by_pointer(ref, [(start, end)], False)
        require(model.is_proven and model.as_traced(step.arguments, tuple(view.storage.contents.get(start, end))))
    elif verb == "guards":
        require(model.view(Ref(subject)))
    elif verb == "same":
        mapped, own = map(model.view, step.arguments)
        require(mapped.storage is own.storage and mapped.base == own.base + step.arguments[1].offset)
    elif verb == "pending":
        require(any(bit & order.implied[subject] for bit in order.unset.values()))
    elif verb in ("complete", "opened"):
        require(order.bits.get(subject, 0) & model.waited_for)
    elif verb == "alive":
        require(subject in model.prepared and is_needed(model, step))
    elif verb == "destroyed":
        require(subject in model.prepared and model.is_gone(subject))
        # In some drivers these keep the objects of their commands.
        holders = [
            item for item, count in model.counts.items() if count and item.kind in ("event", "kernel", "commands")
        ]
        require(all([model.as_traced(step.line, holder) for holder in holders]))
        model.note_destroyed(subject)
    else:
        require(verb not in ("freed", "references") and model.as_traced(model.state_of(step)))


def checked(model: Model, step: Step) -> Step | None:
    """A check that the model cannot prove stays only while all before it is as in the reference."""
    try:
        require(model.is_proven)
        if step.verb == "compare":
            return comparison(model, step)
        prove(model, step)
    except (Unproven, Illegal):
        model.reference.unproven += [step] * model.learns
        return step if model.as_traced(model.prefix, step.verb, step.arguments, step.runs) else None
    return step


def followed(model: Model, steps: list[Step]) -> list[Step]:
    kept = []
    for step in steps:
        if any(used not in model.makers and used.kind not in ("device", "platform") for used in step.uses):
            raise Illegal
        model.follow_order(step)
        if result := checked(model, step) if step.is_check and not step.illegal else model.act(step):
            kept.append(result)
    return kept


def reference_of(steps: list[Step]) -> Reference:
    model = Model(Reference(), learns=True)
    followed(model, steps)
    model.reference.peak_bytes = model.peak_bytes
    return model.reference


def made_sound(steps: list[Step], reference: Reference, spare_bytes: int) -> list[Step]:
    """The steps of an edit, with the checks that still hold and their new expected data. Raises Illegal."""
    model = Model(reference, learns=False)
    kept = followed(model, steps)
    if model.peak_bytes > max(reference.peak_bytes, spare_bytes):
        raise Illegal
    return kept


def with_joined_comparisons(steps: list[Step]) -> list[Step]:
    """One comparison of a whole block still finds the wrong bytes when an edit moves them."""
    joined: list[Step] = []
    pitched = {step.result for step in steps if step.pitches}
    for step in steps:
        last = joined[-1] if joined else step
        if last is not step and last.verb == step.verb == "compare" and last.thread == step.thread:
            (ref, size), (following, more) = last.arguments, step.arguments
            if following == Ref(ref.object, ref.offset + size) and ref.object not in pitched:
                runs = (*last.runs, *(run.moved(size) for run in step.runs))
                joined[-1] = replace(last, arguments=(ref, size + more), runs=runs, fails=last.fails or step.fails)
                continue
        joined.append(step)
    return joined


def with_split_comparisons(steps: list[Step]) -> list[Step]:
    def parts(step: Step) -> list[Step]:
        ref = step.arguments[0]
        return [
            replace(step, arguments=(Ref(ref.object, ref.offset + run.start), run.size), runs=(run.moved(-run.start),))
            for run in step.runs
        ]

    return [part for step in steps for part in (parts(step) if step.verb == "compare" else [step])]
