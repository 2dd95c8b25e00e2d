"""Finds whether a shell script runs this program in a loop, as a sweep does."""

from __future__ import annotations

import os

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_REPEATERS = ("xargs", "parallel")
_MOST_ANCESTORS, _MOST_BYTES = 8, 1 << 18
_COMMENT, _KEYWORD = r"(?:^|[ \t])#.*", r"(?:^|(?<=[;&]))[ \t]*(do|done)\b"
# Programs that a loop starts with `&`, such as ranks, run side by side.
_IN_BACKGROUND = r"(?:\\\n|[^\n;#])*?(?<![&>|])&(?![&>])"
_found: list[bool] = []


def is_in_a_shell_loop() -> bool:
    if not _found:
        try:
            _found.append(_search())
        except (OSError, ValueError):
            _found.append(False)
    return _found[0]


def _search() -> bool:
    """A loop around `warpwatch exec` itself is none of the job's, so it stops at the wrapper."""
    mark = f"WARPWATCH_EXEC={os.environ.get('WARPWATCH_EXEC')}"
    pid = str(os.getpid())
    for _ in range(_MOST_ANCESTORS):
        child = _read(f"/proc/{pid}/cmdline").split("\0")
        pid = _read(f"/proc/{pid}/stat").rpartition(") ")[2].split()[1]
        if mark not in _read(f"/proc/{pid}/environ").split("\0"):
            return False
        program, *words = _read(f"/proc/{pid}/cmdline").split("\0")
        name = os.path.basename(program)
        if name in _REPEATERS or (name in _SHELLS and _repeats(_script_of(pid, words), child)):
            return True
    return False


def _script_of(pid: str, words: list[str]) -> str:
    for flag, word in zip(words, words[1:]):
        if flag[:1] != "-":
            break
        if flag[1:].isalpha() and "c" in flag:
            return word
    # Shells keep their script open at these numbers, whichever folder they have gone to since.
    held = (f"/proc/{pid}/fd/{number}" for number in (255, 10, 11))
    return next((_read(path) for path in held if os.path.isfile(path)), "")


def _repeats(script: str, child: list[str]) -> bool:
    """Whether the child's file or module is named in loops only."""
    import re

    names = [
        re.escape(os.path.basename(word))
        for before, word in zip(["", *child], child)
        if before == "-m" or word.endswith((".py", ".sh"))
    ]
    if not names:
        return False
    named = rf"(?<![\w.-])({'|'.join(names)})(?![\w.])({_IN_BACKGROUND})?"
    depth, is_repeated = 0, []
    for keyword, name, runs_beside in re.findall(f"{_COMMENT}|{_KEYWORD}|{named}", script, re.M):
        depth += {"do": 1, "done": -1}.get(keyword, 0)
        if name:
            is_repeated.append(depth > 0 and not runs_beside)
    return bool(is_repeated) and all(is_repeated)


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read(_MOST_BYTES))
