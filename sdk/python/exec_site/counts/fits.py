"""Gives each training a callback of ours, as it begins. No frame of ours stays on its stack."""

from __future__ import annotations

from _thread import get_ident

from .call_site import callers
from .forwarder import Count, Forwarder, finite_total
from .patching import after, before, harmless
from .scalars import Scalars

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

_TRAINING_CALLS = ("fit", "train", "_run")


class _Fit(Count):
    """The SDK's `Fit`, as a count. The bars that open while it lasts are the framework's own."""

    kind = "fit"

    def __init__(self, forwarder: Forwarder) -> None:
        super().__init__(0)
        self._forwarder, self._scalars = forwarder, Scalars()
        self._facts: dict[str, object] = {"unit": "steps", "isPreparing": True}
        self._validated = 0
        self._thread = get_ident()
        self._call = next((one for one in _calls() if one[1] in _TRAINING_CALLS), None)
        forwarder.open(self)

    def facts(self) -> dict[str, object]:
        return self._facts | {"validated": self._validated}

    def is_abandoned(self) -> bool:
        """Some frameworks tell no callback of an exception, which the program may catch."""
        return bool(self._call) and get_ident() == self._thread and self._call not in _calls()

    def is_moved_by_its_loop(self) -> bool:
        return get_ident() == self._thread  # Keras may call from a pool

    def begin(self, total: int | None, initial: int, ranks: int) -> None:
        self.n = self.initial = initial
        self._facts = {"unit": "steps", "total": finite_total(total)}
        self._forwarder.send()

    def reach(self, step: int) -> bool:
        self._forwarder.values |= self._scalars.take()
        self._forwarder.move(self, max(step, self.n))
        return False

    def enter_epoch(self, epoch: int, epochs: int | None) -> None:
        if epoch != self._facts.get("epoch"):
            self._facts = self._facts | {"epoch": epoch, "epochs": epochs, "epochBegan": self.n}
            self._forwarder.send()

    def validate(self) -> None:
        if self.is_moved_by_its_loop():
            self._forwarder.note_move()
        self._validated += 1
        self.reach(int(self.n))

    def value(self, name: str, scalar: object, times: int = 1) -> None:
        self._scalars.keep(str(name), scalar, times)

    def end(self, error: BaseException | None = None) -> None:
        try:
            if not error:
                self._forwarder.values |= self._scalars.take(is_last=True)
                self._facts["hasFinished"] = True
            self._facts["wasInterrupted"] = isinstance(error, KeyboardInterrupt)
        finally:
            self._forwarder.close(self)


def _calls() -> list[tuple[int, str]]:
    return [(id(frame), frame.f_code.co_name) for frame in callers()]


def _callback_class(steps: type, base: type) -> type:
    hooks = {name: harmless(hook) for name, hook in vars(steps).items() if name.startswith("on_")}
    # A trainer that is saved or sent elsewhere must not need us there.
    return type("Warpwatch", (steps, base), hooks | {"__reduce__": lambda _: (base, ())})


def _join(callbacks: list[Any], kind: type, forwarder: Forwarder) -> list[Any]:
    """Ours comes last, so that it sees what the others have logged."""
    ours = kind()
    ours._fit = _Fit(forwarder)
    return [*[one for one in callbacks if not isinstance(one, kind)], ours]


def follow_lightning(lightning: Any, steps: type, forwarder: Forwarder) -> None:
    kind: Any = _callback_class(steps, lightning.Callback)

    def leave(callback: Any, trainer: Any, *_: Any, **__: Any) -> None:
        trainer.callbacks = [one for one in trainer.callbacks if one is not callback]
        callback._fit.end()

    def join(strategy: Any, model: Any) -> None:
        """Each rank's process gets here, however it was started."""
        trainer = model.trainer
        trainer.callbacks = [one for one in trainer.callbacks if not isinstance(one, kind)]
        if trainer.state.fn == "fit":
            trainer.callbacks = _join(trainer.callbacks, kind, forwarder)

    kind.teardown = harmless(leave)
    before(lightning.strategies.Strategy, "connect", join)


def follow_transformers(module: Any, steps: type, forwarder: Forwarder) -> None:
    kind = _callback_class(steps, module.TrainerCallback)

    def join(handler: Any, /, *_: Any, **__: Any) -> None:
        handler.callbacks = _join(handler.callbacks, kind, forwarder)

    def leave(_: object, handler: Any, /, *__: Any, **___: Any) -> None:
        handler.remove_callback(kind)

    before(module.CallbackHandler, "on_train_begin", join)
    after(module.CallbackHandler, "on_train_end", leave)


def follow_keras(keras: Any, steps: type, forwarder: Forwarder) -> None:
    kind = _callback_class(steps, keras.callbacks.Callback)

    def join(container: Any, /, *_: Any, **__: Any) -> None:
        container.callbacks = _join(container.callbacks, kind, forwarder)
        container.callbacks[-1].set_params(container.params)

    before(keras.callbacks.CallbackList, "on_train_begin", join)
