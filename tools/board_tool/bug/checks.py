"""Decides which checks a correct driver must still pass after an edit, and what each comparison then expects."""

from __future__ import annotations

from dataclasses import replace

from ..repro.data import Segment
from ..repro.steps import MEMORY_OBJECTS, Ref, Step
from .accesses import IllegalEdit, TracedFacts
from .memory import Contents, Unproven, require
from .model import Model

SAMPLED_BYTES = 32  # the model's prediction is compared with the trace in so many bytes at each end of a segment
RECORD_SIZE = 24  # the bytes in each record that a checking kernel of kernels/pattern.cl writes


def have_same_bytes(first: Segment, second: Segment) -> bool:
    """Whether two segments of one size hold the same bytes, judged by a sample at both ends."""
    if (first.data, first.offset) == (second.data, second.offset):
        return True
    offsets = {*range(min(first.size, SAMPLED_BYTES)), *range(max(first.size - SAMPLED_BYTES, 0), first.size)}
    return all(first.data.byte(first.offset + at) == second.data.byte(second.offset + at) for at in offsets)


def learn_from_comparison(traced: TracedFacts, predicted: Contents, expected: tuple[Segment, ...]) -> bool:
    """Learns from a traced comparison what the outputs hold that the model cannot compute.

    Returns whether the comparison confirms all that the model has computed by itself.
    """
    for wanted in expected:
        segments = predicted.get(wanted.start, wanted.end)
        if sum(segment.size for segment in segments) != wanted.size:
            return False
        for segment in segments:
            part = wanted.moved(-wanted.start).clipped(segment.start, segment.end)
            if segment.data.kind == "result":
                traced.results[segment.data].put(
                    segment.offset, segment.offset + segment.size, [part.moved(-part.start)]
                )
            elif not have_same_bytes(segment, part) or segment.data.compared != part.data.compared:
                return False
    return True


def updated_comparison(model: Model, step: Step) -> Step | None:
    """The comparison with the data that the model now expects, or None if none of its bytes are defined."""
    ref, view = step.arguments[0], model.view(step.arguments[0])
    start, end = view.locate(ref.offset, step.arguments[1])
    if start == end:
        return None
    model.access_by_pointer(ref, [(start, end)], False)
    require(model.is_proven and model.reference_counts[ref.object] > 0)
    found = model.read(view, [(start, end)])
    if model.is_learning and not learn_from_comparison(model.traced, found, step.segments):
        model.traced.mispredicted.add(step.line)
    require(step.line not in model.traced.mispredicted)
    for segment in [segment for segment in found.segments if segment.data.kind == "result"]:
        learned = model.traced.results.get(segment.data, Contents())
        found.put(segment.start, segment.end, learned.get(segment.offset, segment.offset + segment.size))
    segments = tuple(found.get(0, end - start))
    return replace(step, arguments=(ref, end - start), segments=segments) if segments else None


def must_be_alive(model: Model, step: Step) -> bool:
    """Whether the object of an `alive` check still has a reference, or a command that cannot be complete yet."""
    item, until = step.uses[0], step.uses[1:]
    holders = [other for other in model.views if other.kind in MEMORY_OBJECTS and item in model.with_parents(other)]
    holders += [
        command_buffer
        for command_buffer, recorded in model.recorded.items()
        if any(item in command.uses for command, _ in recorded)
    ]
    held = any(model.reference_counts[holder] for holder in [item, *holders])
    waiting = [*model.order.unset_user_events.values(), *(model.order.event_bit.get(event, 0) for event in until)]
    return held or any(bit & model.commands_using[item] for bit in waiting)


def prove_check(model: Model, step: Step) -> None:
    """Raises Unproven unless a correct driver must pass this check, which is no comparison."""
    operation, order = step.operation, model.order
    subject = step.uses[0] if step.uses else None
    must_exist = step.uses[1:] if operation in ("alive", "destroyed") else step.uses
    require(all(model.reference_counts[used] > 0 for used in must_exist if used in model.creators))
    if operation in ("exists", "limits", "pitches", "succeeded") or subject is None:
        return
    if operation == "tally":
        view, ref = model.view(step.arguments[0]), step.arguments[0]
        start, end = view.locate(ref.offset, step.arguments[1] * RECORD_SIZE)
        model.access_by_pointer(ref, [(start, end)], False)
        require(model.is_proven and model.is_as_traced(step.arguments, tuple(view.storage.contents.get(start, end))))
    elif operation == "guards":
        require(model.view(Ref(subject)))
    elif operation == "same":
        mapped, host_view = map(model.view, step.arguments)
        require(mapped.storage is host_view.storage and mapped.base == host_view.base + step.arguments[1].offset)
    elif operation == "pending":
        require(any(bit & order.complete_with[subject] for bit in order.unset_user_events.values()))
    elif operation in ("complete", "opened"):
        require(order.event_bit.get(subject, 0) & model.waited_for)
    elif operation == "alive":
        require(subject in model.prepared and must_be_alive(model, step))
    elif operation == "destroyed":
        require(subject in model.prepared and model.can_be_destroyed(subject))
        # In some drivers, events, kernels and command buffers retain the memory objects that they used. So an edit must
        # not leave more of them unreleased than the traced steps did.
        holders = [
            item
            for item, count in model.reference_counts.items()
            if count and item.kind in ("event", "kernel", "commands")
        ]
        require(all([model.is_as_traced(step.line, holder) for holder in holders]))
        model.note_destroyed(subject)
    else:
        require(operation not in ("freed", "references") and model.is_as_traced(model.state_of(step)))


def validated_check(model: Model, step: Step) -> Step | None:
    """The check as the edited reproducer may have it, or None if it has to go.

    A check that the model cannot prove stays only if all steps before it are as they were traced.
    """
    try:
        require(model.is_proven)
        if step.operation == "compare":
            return updated_comparison(model, step)
        prove_check(model, step)
    except (Unproven, IllegalEdit):
        model.traced.unproven += [step] * model.is_learning
        return step if model.is_as_traced(model.steps_hash, step.operation, step.arguments, step.segments) else None
    return step


def follow_steps(model: Model, steps: list[Step]) -> list[Step]:
    """Follows all steps on the model, and returns them without the checks that no longer hold."""
    kept = []
    for step in steps:
        if any(used not in model.creators and used.kind not in ("device", "platform") for used in step.uses):
            raise IllegalEdit
        model.follow_order(step)
        if result := validated_check(model, step) if step.is_check and not step.illegal else model.follow_action(step):
            kept.append(result)
    return kept


def traced_facts_of(steps: list[Step]) -> TracedFacts:
    """Follows the traced steps, and returns what the model has learned from them."""
    model = Model(TracedFacts(), is_learning=True)
    follow_steps(model, steps)
    model.traced.peak_bytes = model.peak_bytes
    return model.traced


def validate_edit(steps: list[Step], traced: TracedFacts, available_bytes: int) -> list[Step]:
    """Returns edited steps with only the checks that still hold, and with the data that those now expect.

    Raises IllegalEdit if a step may be illegal, or if the steps need more memory than both the traced ones and
    `available_bytes`.
    """
    model = Model(traced, is_learning=False)
    kept = follow_steps(model, steps)
    if model.peak_bytes > max(traced.peak_bytes, available_bytes):
        raise IllegalEdit
    return kept


def with_joined_comparisons(steps: list[Step]) -> list[Step]:
    """Joins comparisons of adjacent bytes.

    One comparison of a whole block still finds wrong bytes that an edit moves.
    """
    joined: list[Step] = []
    mapped_images = {step.result for step in steps if step.pitches}
    for step in steps:
        last = joined[-1] if joined else step
        if last is not step and last.operation == step.operation == "compare" and last.thread == step.thread:
            (ref, size), (following, following_size) = last.arguments, step.arguments
            if following == Ref(ref.object, ref.offset + size) and ref.object not in mapped_images:
                segments = (*last.segments, *(segment.moved(size) for segment in step.segments))
                joined[-1] = replace(
                    last, arguments=(ref, size + following_size), segments=segments, fails=last.fails or step.fails
                )
                continue
        joined.append(step)
    return joined


def with_split_comparisons(steps: list[Step]) -> list[Step]:
    """Splits each comparison into one for each segment, so that those which pass can be deleted."""

    def parts(step: Step) -> list[Step]:
        ref = step.arguments[0]
        return [
            replace(
                step,
                arguments=(Ref(ref.object, ref.offset + segment.start), segment.size),
                segments=(segment.moved(-segment.start),),
            )
            for segment in step.segments
        ]

    return [part for step in steps for part in (parts(step) if step.operation == "compare" else [step])]
