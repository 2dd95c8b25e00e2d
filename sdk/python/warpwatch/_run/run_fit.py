"""A framework's training, as a run."""

from __future__ import annotations

from typing import Any

from .._fits import Fit
from .ranks import StopTogether
from .run import Run


class RunFit(Fit):
    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self._name, self._options = name, {"bar": False, "unit": "steps", **options}
        self._reported = 0
        self.run: Run | None = None

    def begin(self, total: int | None, initial: int, ranks: int) -> None:
        self._reported = initial
        self.run = Run(self._name, total, initial=initial, **self._options)
        self._stop = StopTogether(self.run, ranks)

    def reach(self, step: int) -> bool:
        if not self.run:
            return False
        if step > self._reported:
            self.run.launched(count=step - self._reported)
            self._reported = step
        return self._stop.should_stop()

    def value(self, name: str, scalar: Any, times: int = 1) -> None:
        if self.run:
            self.run.value(name, scalar * times if times > 1 else scalar)

    def end(self, error: BaseException | None = None) -> None:
        run, self.run = self.run, None
        if run and error:
            run.__exit__(type(error), error, error.__traceback__)
        elif run:
            self._stop.leave()
            run.wait()


class RunCallback:
    """`options` are those of `Run`."""

    def __init__(self, name: str = "training", **options: Any) -> None:
        self._fit: Fit
        self._fit = self._run_fit = RunFit(name, options)

    @property
    def run(self) -> Run | None:
        return self._run_fit.run
