"""Where in the program a count begins, which tells one round of several from the whole job."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType, FrameType

_MOST_CODES = 256
_POOLS = (
    "/multiprocessing/pool.py",
    "/futures/process.py",
    "/futures/thread.py",
    "/loky/process_executor.py",
)
_loops: dict[CodeType, list[tuple[range, str]]] = {}


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def site_of(is_own: Callable[[str], bool]) -> tuple[str, list[str]]:
    """A name for the lines that have led here, the same in each process. Then the variables
    of the user's `for` loops around them, outermost first. A pool's worker is in a loop too."""
    import zlib

    frames = list(callers())[:0:-1]
    own = [frame for frame in frames if is_own(frame.f_code.co_filename)]
    lines = [(frame.f_code.co_filename, frame.f_lineno) for frame in own or frames]
    loops = ["task" for frame in frames if frame.f_code.co_filename.endswith(_POOLS)][:1]
    for frame in own:
        loops += [name for body, name in _loops_of(frame.f_code) if frame.f_lasti in body]
    return f"{zlib.crc32(ascii(lines).encode()):x}", loops[:16]


def _loops_of(code: CodeType) -> list[tuple[range, str]]:
    """Each loop's body and variable. The bar that a loop iterates may open in its head."""
    import dis

    if code not in _loops:
        if len(_loops) >= _MOST_CODES:
            _loops.clear()
        steps = list(dis.get_instructions(code))
        _loops[code] = [
            (range(following.offset, step.argval), str(following.argval)[:40])
            for step, following in zip(steps, steps[1:])
            if step.opname == "FOR_ITER"
        ]
    return _loops[code]
