"""Finds the loops around a frame's present instruction, from its bytecode."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from dis import Instruction
    from types import CodeType, FrameType

_MOST_PLACES = 256
# The instruction after one of these does not follow it.
_LEAVES = ("RETURN_", "RAISE_", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE")
# This jump only resumes an `await` or a `yield from`.
_RESUMES = "JUMP_BACKWARD_NO_INTERRUPT"
_known: dict[tuple[CodeType, int], list[str]] = {}


def loops_around(frame: FrameType) -> list[str]:
    """The variable of each `for` loop, outermost first. Else "while", if it is in any other."""
    import dis

    place = (frame.f_code, frame.f_lasti)
    if place not in _known:
        if len(_known) >= _MOST_PLACES:
            _known.clear()
        steps = list(dis.get_instructions(frame.f_code))
        at = frame.f_lasti
        # The bar that a loop iterates may open in its head, which is no part of its body.
        names = [
            str(following.argval)[:40]
            for step, following in zip(steps, steps[1:])
            if step.opname == "FOR_ITER" and following.offset <= at < step.argval
        ]
        _known[place] = names or (["while"] if _comes_again(steps, at) else [])
    return _known[place]


def _comes_again(steps: list[Instruction], at: int) -> bool:
    """Whether it leads back to itself with no exception, which a retry's loop does not. A jump
    backwards would not show that, since a handler at the code's end returns by one too."""
    import dis

    following = {step.offset: after.offset for step, after in zip(steps, steps[1:])}
    leads_to = {
        step.offset: [
            *([] if step.opname.startswith(_LEAVES) else [following.get(step.offset)]),
            *([step.argval] if step.opcode in dis.hasjrel + dis.hasjabs else []),
        ]
        for step in steps
        if step.opname != _RESUMES
    }
    start = next(step for step in reversed(steps) if step.offset <= at)
    ahead = [start.argval] if start.opname == "FOR_ITER" else list(leads_to.get(start.offset, []))
    seen = set()
    while ahead:
        offset = ahead.pop()
        if offset not in seen:
            seen.add(offset)
            ahead += leads_to.get(offset, [])
    return start.offset in seen
