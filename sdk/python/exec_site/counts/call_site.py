"""Where in the program a count begins, which tells one round of several from the whole job."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType, FrameType

_MOST_CODES = 256
_loops: dict[CodeType, list[range]] = {}


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def site_of(is_own: Callable[[str], bool]) -> tuple[str, bool]:
    """A name for the lines that have led here, and whether one of the user's is in a `for` loop."""
    frames = list(callers())[1:]
    own = [frame for frame in frames if is_own(frame.f_code.co_filename)]
    lines = tuple([(frame.f_code.co_filename, frame.f_lineno) for frame in own or frames])
    in_loop = any(frame.f_lasti in body for frame in own for body in _loops_of(frame.f_code))
    return f"{hash(lines) & 0xFFFFFFFF:x}", in_loop


def _loops_of(code: CodeType) -> list[range]:
    """The offsets of each loop's body. The bar that a loop iterates may open in its head."""
    import dis

    if code not in _loops:
        if len(_loops) >= _MOST_CODES:
            _loops.clear()
        steps = list(dis.get_instructions(code))
        _loops[code] = [
            range(following.offset, step.argval)
            for step, following in zip(steps, steps[1:])
            if step.opname == "FOR_ITER"
        ]
    return _loops[code]
