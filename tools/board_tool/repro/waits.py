"""Gates, callbacks and the state of events, as C."""

from __future__ import annotations

from collections.abc import Callable

from .effects import HOST_WAITS, blocks
from .names import Names
from .steps import Step, Thing

PAUSE = 0.5  # seconds in which a command that does not wait would be over
# A thread opens a gate: soon where the host waits behind it, and late for a driver that blocks in an enqueue.
SOON, LATE = 2, 20


class Waits:
    def __init__(self, steps: list[Step], culprit: Step, names: Names) -> None:
        self.culprit, self.names = culprit, names
        self.shut: list[Thing] = []
        self.watched: set[Thing] = set()
        self.contexts = [step for step in steps if step.verb == "clCreateContext"]

    def before(self, step: Step, blocked: bool) -> list[str]:
        if not (blocked or blocks(step) or step.verb in ("clFinish", "clMemBlockingFreeINTEL", *HOST_WAITS)):
            return []
        unwatched = [gate for gate in self.shut if gate not in self.watched]
        self.watched.update(unwatched)
        return [f"set_later({self.names.of(gate)}, {SOON});" for gate in unwatched]

    def awaited(self, subject: Thing) -> str:
        place = [self.names.of(thing) for thing in (self.contexts[0].made[0], self.contexts[0].things[-1])]
        order = "".join(str(number) for number in range(self.names.callbacks[subject], 0, -1)) or "1"
        return f"await(&{self.names.calls(subject)}, {order}, {', '.join(place)})"

    def open(self, gate: Thing) -> str:
        self.shut = [other for other in self.shut if other is not gate]
        return f"SET({self.names.of(gate)});"

    def statements(self, step: Step) -> list[str] | None:
        """None for a step of another sort."""
        if step.verb == "pause":
            return [f"sleep_for({PAUSE});"]
        if not step.things:
            return None
        subject = step.things[0]
        if step.verb == "gate":
            self.shut.append(subject)
            return [f"set_later({self.names.of(subject)}, {LATE});"]
        opened = "".join(f" || IS_SET({self.names.of(gate)})" for gate in self.shut)
        name, calls = self.names.of, self.names.calls
        forms: dict[str, Callable[[], str]] = {
            "open": lambda: self.open(subject),
            "opened": lambda: f"EXPECT(IS_SET({name(subject)}));",
            "pending": lambda: f"EXPECT(status_of({name(subject)}) != CL_COMPLETE{opened});",
            "complete": lambda: f"EXPECT(status_of({name(subject)}) == CL_COMPLETE);",
            "poll": lambda: f"while (status_of({name(subject)}) > CL_COMPLETE) nap();",
            "called": lambda: f"while (CALLS({calls(subject)}) == 0) nap();",
            "alive": lambda: f"EXPECT(CALLS({calls(subject)}) == 0{opened});",
            "destroyed": lambda: f"EXPECT({self.awaited(subject)});",
            "await": lambda: f"{self.awaited(subject)};",
        }
        if step is self.culprit and step.verb in ("pending", "alive") and self.shut:
            return [f"for (int n = 0; n < 300; n++) sleep_for(0.01), {forms[step.verb]()}"]
        return [forms[step.verb]()] if step.verb in forms else None
