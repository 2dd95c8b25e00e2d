"""What a callback tells of one training."""

from __future__ import annotations


class Fit:
    def begin(self, total: int | None, initial: int, ranks: int) -> None:
        """`initial` is the step that it resumes from."""

    def reach(self, step: int) -> bool:
        """Called after every batch. Returns whether the training should stop."""
        return False

    def enter_epoch(self, epoch: int, epochs: int | None) -> None:
        """The first is 1."""

    def validate(self) -> None:
        """A batch that is no step has ended."""

    def value(self, name: str, scalar: object, times: int = 1) -> None:
        """`scalar` may be on a GPU, where to read it would wait."""

    def end(self, error: BaseException | None = None) -> None:
        """It may be called twice, or with no `begin`."""
