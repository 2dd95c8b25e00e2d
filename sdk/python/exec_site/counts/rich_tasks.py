"""Follows the tasks of `rich.progress`."""

from __future__ import annotations

from .forwarder import Count, Forwarder, finite_total
from .patching import after, before, harmless

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

_OURS = "_warpwatch_count"


class _Task(Count):
    def __init__(self, task: Any) -> None:
        import weakref

        super().__init__(task.completed)
        self._task = weakref.ref(task)

    def facts(self) -> dict[str, object]:
        task = self._task()
        if not task:
            return {}
        # To format anything else, such as a tensor, could wait for the GPU.
        plain = [one for one in list(task.fields.items()) if isinstance(one[1], (int, float, str))]
        return {
            "total": finite_total(task.total),
            "name": _without_markup(str(task.description)[:200]),
            "postfix": ", ".join([f"{name}={value}" for name, value in plain])[:1000],
        }

    def is_abandoned(self) -> bool:
        return self._task() is None

    def is_complete(self) -> bool:
        task = self._task()
        return not task or self.n >= (finite_total(task.total) or float("inf"))


def _without_markup(text: str) -> str:
    import re

    return re.sub(r"\[[a-z#/@][^\[\]]*\]", "", text)


def follow(progress: type, forwarder: Forwarder) -> None:
    import atexit

    def add(task_id: int, display: Any, /, *_: Any, **__: Any) -> None:
        task = display._tasks[task_id]
        if "unit_divisor" not in task.fields:  # a bar of tqdm.rich, which is followed as tqdm's
            count = vars(task)[_OURS] = _Task(task)
            forwarder.open(count)

    def move(_: object, display: Any, /, task_id: int, *__: Any, **___: Any) -> None:
        task = display._tasks[task_id]
        if count := vars(task).get(_OURS):
            forwarder.move(count, task.completed)

    def end_round(display: Any, /, task_id: int, *_: Any, **__: Any) -> None:
        forwarder.rewind(vars(display._tasks[task_id])[_OURS], 0)

    def begin_round(_: object, display: Any, /, task_id: int, *__: Any, **___: Any) -> None:
        forwarder.open(vars(display._tasks[task_id])[_OURS])

    def stop(display: Any) -> None:
        for task in reversed(display.tasks):
            if count := vars(task).get(_OURS):
                forwarder.close(count)

    after(progress, "add_task", add)
    after(progress, "update", move)
    after(progress, "advance", move)
    before(progress, "reset", end_round)
    after(progress, "reset", begin_round)
    before(progress, "remove_task", end_round)
    before(progress, "stop", stop)
    atexit.register(harmless(forwarder.send))
