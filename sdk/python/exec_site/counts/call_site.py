"""Where in the program a count begins, which tells one round of several from the whole job."""

from __future__ import annotations

import sys

from .loops import loops_around

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType

_POOLS = (
    "/multiprocessing/pool.py",
    "/futures/process.py",
    "/futures/thread.py",
    "/loky/process_executor.py",
)


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def site_of(is_own: Callable[[str], bool]) -> tuple[str, list[str]]:
    """A name for the lines that have led here, the same in each process. Then the user's
    loops around them, outermost first. A pool's worker is in a loop too."""
    import zlib

    frames = list(callers())[:0:-1]
    own = [frame for frame in frames if is_own(frame.f_code.co_filename)]
    lines = [(frame.f_code.co_filename, frame.f_lineno) for frame in own or frames]
    loops = ["task" for frame in frames if frame.f_code.co_filename.endswith(_POOLS)][:1]
    for frame in own:
        loops += loops_around(frame)
    return f"{zlib.crc32(ascii(lines).encode()):x}", loops[:16]
