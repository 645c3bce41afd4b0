"""Which steps a failure needs, and which keep those legal.

There is no driver to ask, so this errs towards keeping. Out go the checks that passed with all that only served them,
objects that have nothing to do with the failure, and waits for nothing.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict

from .culprit import CHECKS, Case
from .effects import LAUNCHES, NEVER, Effects, blocks, in_order, is_command, of_kind
from .steps import Argument, Step, Thing
from .trace import Failure

EVERYTHING = (0, NEVER)
# These belong to the object that they name last, and stay if it does.
FOLLOWERS = (
    *("clSetUserEventStatus", "clSetEventCallback", "gate", "open", "poll", "called", "pages", "dup", "close"),
    *("clRetainMemObject", "clReleaseMemObject", "clSVMFree", "clMemFreeINTEL", "clMemBlockingFreeINTEL"),
    *("clEnqueueUnmapMemObject", "pitches"),
)
DESTRUCTION = ("alive", "destroyed", "await")
RECORD_BYTES = 24
MOST_GLANCES = 2  # at one object, by one call on one queue


class Slice:
    def __init__(self, case: Case, failure: Failure, whole: bool) -> None:
        self.steps, self.culprit, self.kind = case.steps, case.culprit, failure.kind
        self.effects = Effects(case.steps)
        # A wrong error code or answer depends on how the objects were made, and on what is mapped.
        self.stateless = self.kind in ("validation", "query") and failure.ending == "failed"
        # A call that crashes, hangs or refuses hardly depends on data. The steps of a shrunk case are all needed.
        self.shallow = self.kind not in ("data", "leak") and self.effects.one_queue and not failure.shrunk
        self.first_writes = {
            self.effects.family(step.things[1]): step
            for step in reversed(self.steps)
            if step.verb.startswith("clEnqueueWrite") and step.things[1:]
        }
        self.kept = {case.culprit}
        self.glances: set[Step] = set()  # reads whose result nobody looks at
        self.looks: Counter[object] = Counter()
        self.has_kernels = False
        # Host blocks that are only a source or a target. Of these, the stores that were overwritten can go.
        views = set(self.effects.parents.values())
        self.plain = {step.result for step in self.steps if step.verb == "host" and step.result} - views
        self.plain -= {family for step in self.steps if step.verb in LAUNCHES for family in self.effects.touched(step)}
        # An FPGA's image is a program that nothing names again.
        self.kept.update(step for step in self.steps if step.verb == "clCreateProgramWithBinary")
        if whole or case.diffuse:
            self.kept.update(step for step in self.steps if self.matters_in_whole(step, whole))
        if case.culprit.verb == "freed":
            self.kept.update(
                step for step in self.steps if step.verb == "destroyed" and step.things == case.culprit.things
            )
        for query, step in zip(self.steps, self.steps[1:]):
            if step in self.kept and step.verb in ("answer", "ended_with"):
                self.kept.add(query)

    def matters_in_whole(self, step: Step, asked_for: bool) -> bool:
        if step.verb in CHECKS or step.verb == "store":
            return asked_for or step.thread != 0 or step.verb == "destroyed"
        return not step.verb.startswith(("clGet", "clFlush", "clFinish", "host", "blocked"))

    def is_wanted(self, step: Step, live: dict[Thing, tuple[int, int]], changed: set[Thing]) -> bool:
        effect = self.effects.of[step]
        if step.verb.startswith(("clCommand", "clUpdate")) or step.verb in CHECKS:
            return False
        if step.verb == "store":
            low, high = live.get(next(iter(effect.writes), Thing("")), (0, 0))
            start, size = step.arguments[0].offset, step.arguments[1].number
            in_range = start < high and low < start + size if effect.writes <= self.plain else high > 0
            return in_range and (self.kind == "data" or self.has_kernels)
        if self.stateless:
            return "Map" in step.verb and bool(effect.writes & live.keys()) and step.illegal is None
        if self.shallow and not self.has_kernels:
            places = any(word in step.verb for word in ("Map", "Unmap", "Migrate", "External", "pages")) or step.illegal
            return any(places or self.first_writes.get(family) is step for family in effect.writes & live.keys())
        counts_references = self.kind == "leak" or self.culprit.verb == "references"
        if {*effect.writes, *self.effects.families(step.made if counts_references else [])} & live.keys():
            return True
        # A read can leave a stale copy, a reference or a damaged heap behind.
        seen = (effect.reads - self.plain) & live.keys()
        way = (step.verb, *step.things[:1], *(seen if step.verb in LAUNCHES else step.things[1:2]))
        if self.kind == "data":
            seen = {family for family in seen if family in changed or not self.effects.one_queue}
            if self.looks[way] == MOST_GLANCES or (step.verb in LAUNCHES and not self.has_kernels):
                return False
        if seen and is_command(step):
            self.looks[way] += 1
            self.glances.add(step)
        return step in self.glances

    def follow_data(self) -> None:
        """Backwards: keeps what made or changed anything that a kept step uses."""
        live: dict[Thing, tuple[int, int]] = {}
        changed: set[Thing] = set()
        self.kept -= self.glances
        self.glances.clear()
        self.looks.clear()
        for step in reversed(self.steps):
            if step not in self.kept and not self.is_wanted(step, live, changed):
                continue
            effect = self.effects.of[step]
            self.has_kernels |= step.verb in LAUNCHES
            self.kept.update([step, *effect.settings, *step.builds], filter(None, (t.maker for t in step.things)))
            if step.verb == "store" and effect.writes <= self.plain and step is not self.culprit:
                start, end = step.arguments[0].offset, step.arguments[0].offset + step.arguments[1].number
                for block in effect.writes & live.keys():
                    if end - start == block.size or (start <= live[block][0] and live[block][1] <= end):
                        del live[block]
            elif step.verb in ("compare", "tally") and effect.reads <= self.plain:
                start = step.arguments[0].offset
                size = step.arguments[1].number * (RECORD_BYTES if step.verb == "tally" else 1)
                for block in effect.reads:
                    low, high = live.get(block, (NEVER, 0))
                    live[block] = min(low, start), max(high, start + size)
            elif step not in self.glances:
                named = self.effects.families(step.things) if step is self.culprit else []
                live.update(dict.fromkeys([*effect.reads, *(effect.writes - self.plain), *named], EVERYTHING))
                changed |= effect.writes
            # The records of a checking kernel start as poison each time.
            if step.verb == "clEnqueueWriteBuffer" and of_kind("records", step.things):
                live = {family: part for family, part in live.items() if family.kind != "records"}

    def follow_order(self) -> None:
        """Keeps the commands that were in flight beside a kept step, and those that pass on an order."""
        moments = sorted(self.effects.of[step].index for step in self.kept if is_command(step) or step is self.culprit)
        in_use: dict[Thing, int] = {}  # until when a kept command may still get to a family
        for step in self.steps:
            effect = self.effects.of[step]
            disturbs = any(in_use.get(family, 0) > effect.index for family in effect.writes)
            if disturbs and not step.verb.startswith("clCommand"):
                self.kept.add(step)
            if is_command(step) and step not in self.kept:
                following = moments[bisect_right(moments, effect.index) :][:1]
                overlaps = not self.stateless and not blocks(step) and following and following[0] <= effect.over_at
                if overlaps or any(event.maker in self.kept for event in of_kind("event", step.things)):
                    self.kept.add(step)
            if step in self.kept and is_command(step):
                for family in self.effects.touched(step) if not blocks(step) else []:
                    in_use[family] = max(in_use.get(family, 0), effect.over_at)
                self.kept.update(wait for wait in effect.waits if not self.finish_can_replace(wait))

    def finish_can_replace(self, wait: Step) -> bool:
        return blocks(wait) and all(map(in_order, self.effects.of[wait].queues))

    def follow_objects(self) -> None:
        """Keeps what belongs to the objects that stay."""
        users: dict[Thing, list[Step]] = defaultdict(list)
        for step in self.kept:
            for thing in [*step.things, *step.made, *self.effects.touched(step)]:
                users[thing].append(step)
        launched_next: dict[Thing, bool] = {}
        for index, step in reversed(list(enumerate(self.steps))):
            things = step.things
            if step.verb in LAUNCHES:
                launched_next.update(dict.fromkeys(things, step in self.kept))
            if not things or not all(thing.maker is None or thing.maker in self.kept for thing in things[:1]):
                continue
            if step.verb in FOLLOWERS:
                stays = [thing for thing in things if thing.kind != "event" or len(things) == 1][-1].maker in self.kept
            elif step.verb.startswith(("clCommand", "clFinalize", "clUpdate")):
                stays = True
            elif step.verb.startswith("clRelease"):
                busy = (is_command(user) and self.effects.of[user].over_at > index for user in users[things[0]])
                stays = self.kind == "leak" or any(busy)
            elif step.verb.startswith("clRetain"):
                stays = any(user.verb.startswith("clRelease") for user in users[things[0]])
            elif step.verb.startswith("clSetKernel"):
                # Arguments that change after a launch must not reach it.
                stays = launched_next.get(things[0], True)
            elif step.verb == "clSetMemObjectDestructorCallback":
                stays = any(user.verb in DESTRUCTION for user in users[things[0]])
            elif step.verb in ("await", "destroyed"):
                # The host's memory is its own again only once the object on it is gone.
                family = self.effects.family(things[0])
                reused = any(self.effects.of[user].index > index for user in users[family])
                stays = family.made_by in ("host", "dma_buf") and reused
            else:
                stays = False
            if stays:
                self.kept.add(step)

    def keep_bystanders(self) -> None:
        """Wrong data may come from a write to another object, or from a source that was changed too early."""
        gone = {
            family
            for step in self.steps
            if step.verb in ("clReleaseMemObject", "clSVMFree", "clMemFreeINTEL")
            for family in self.effects.families(step.things)
        }
        started = False
        lent: set[Thing] = set()
        for step in self.steps:
            effect = self.effects.of[step]
            others = {family for family in effect.writes - self.plain - gone if family.kind != "records"}
            if (started and others and is_command(step)) or (step.verb == "store" and effect.writes & lent):
                self.kept.add(step)
            lent -= self.effects.touched(step)
            if step in self.kept and effect.writes - self.plain:
                started = True
                staged = any(family in gone or family.kind == "records" for family in effect.writes)
                lent |= set() if staged else effect.reads & self.plain

    def settle(self) -> None:
        count = 0
        while count != len(self.kept):
            count = len(self.kept)
            self.follow_data()
            self.follow_order()
            self.follow_objects()

    def program(self) -> list[Step]:
        self.settle()
        if self.kind == "data":
            self.keep_bystanders()
            self.settle()
        has_gate = any(step.verb == "gate" for step in self.kept)
        waits = {wait for step in self.kept for wait in self.effects.of[step].waits}
        unflushed: dict[Thing, int] = {}  # until when a queue has a kept command that was not flushed
        made = []
        for step in self.steps:
            effect = self.effects.of[step]
            if step in self.kept or step.verb == "idle" or (has_gate and step.verb in ("pause", "blocked")):
                made.append(step)
                for queue in effect.queues if not blocks(step) else []:
                    unflushed[queue] = max(unflushed.get(queue, 0), effect.over_at)
            elif step in waits:
                made.append(Step("clFinish", [Argument(effect.queues[0].name, effect.queues[0])], step.thread))
            elif step.verb == "clFlush" and step.things and unflushed.pop(step.things[0], 0) > effect.index:
                made.append(step)
        return made + self.ending(made)

    def ending(self, made: list[Step]) -> list[Step]:
        """On a sound driver the program goes on after the culprit, and must leave no command behind."""
        last = []
        for event in [step.result for step in made if step.verb == "clCreateUserEvent" and step.result]:
            if not any(step.verb in ("open", "clSetUserEventStatus") and step.things == [event] for step in made):
                last.append(Step("open", [Argument(event.name, event)]))
        released = {thing for step in made if step.verb == "clReleaseCommandQueue" for thing in step.things}
        effects = [self.effects.of[step] for step in made if step in self.effects.of]
        busy = dict.fromkeys(queue for effect in effects if effect.over_at == NEVER for queue in effect.queues)
        queues = [[Argument(queue.name, queue)] for queue in busy if queue not in released]
        last += [Step("clFlush", queue) for queue in queues[1:]]
        return last + [Step("clFinish", queue) for queue in queues]


def needed_steps(case: Case, failure: Failure, whole: bool) -> list[Step]:
    return Slice(case, failure, whole).program()
