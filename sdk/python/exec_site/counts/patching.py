"""Adds a call of ours to a library's method. No fault of that call reaches the program."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Call = Callable[..., Any]


def harmless(call: Call) -> Call:
    def call_harmlessly(*arguments: Any, **keywords: Any) -> None:
        try:
            call(*arguments, **keywords)
        except Exception:
            return

    return call_harmlessly


def before(owner: type, method: str, ours: Call) -> None:
    """`ours` gets the object, and the method's arguments."""
    import functools

    theirs, ours = getattr(owner, method), harmless(ours)

    @functools.wraps(theirs)
    def both(*arguments: Any, **keywords: Any) -> Any:
        ours(*arguments, **keywords)
        return theirs(*arguments, **keywords)

    setattr(owner, method, both)


def after(owner: type, method: str, ours: Call) -> None:
    """`ours` gets the method's result, the object, and the method's arguments."""
    import functools

    theirs, ours = getattr(owner, method), harmless(ours)

    @functools.wraps(theirs)
    def both(*arguments: Any, **keywords: Any) -> Any:
        result = theirs(*arguments, **keywords)
        ours(result, *arguments, **keywords)
        return result

    setattr(owner, method, both)
