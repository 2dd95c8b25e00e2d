"""Finds whether a shell script runs this program in a loop, as a sweep does."""

from __future__ import annotations

import os

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_REPEATERS = ("xargs", "parallel")
_MOST_ANCESTORS, _MOST_BYTES = 8, 1 << 18
_COMMENT, _KEYWORD = r"(?:^|[ \t])#.*", r"(?:^|(?<=[;&]))[ \t]*(do|done)\b"
# Programs that a loop starts with `&`, such as ranks, run side by side, unless it waits for each.
_IN_BACKGROUND = r"(?:\\\n|[^\n;#])*?(?<![&>|])&(?![&>])(?!(?:(?!\bdone\b)[\s\S])*\bwait\b)"
_FUNCTION = r"^(?:function )?([\w-]+) ?(?:\(\))? ?\{(.*;[ ]*\}$|[\s\S]*?^\})"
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
    child = words = _read(f"/proc/{pid}/cmdline").split("\0")
    for _ in range(_MOST_ANCESTORS):
        pid = _read(f"/proc/{pid}/stat").rpartition(") ")[2].split()[1]
        if mark not in _read(f"/proc/{pid}/environ").split("\0"):
            return False
        below, words = words, _read(f"/proc/{pid}/cmdline").split("\0")
        child = child if below == words else below  # a subshell is no program of its script's
        name = os.path.basename(words[0])
        if name in _REPEATERS or (name in _SHELLS and _repeats(_script_of(pid, words[1:]), child)):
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
    """Whether the child's file or module is named in loops only, or in a function that is."""
    import re

    names = [
        re.escape(os.path.basename(word))
        for before, word in zip(["", *child], child)
        if before == "-m" or word.endswith((".py", ".sh"))
    ]
    if not names:
        return False
    for function in re.finditer(_FUNCTION, script, re.M):
        if _in_loops(function[2], names) == [False]:
            script = script.replace(function[0], "")
            names.append(re.escape(function[1]))
    found = _in_loops(script, names)
    return bool(found) and all(found)


def _in_loops(script: str, names: list[str]) -> list[bool]:
    """For each place that has one of the names."""
    import re

    named = rf"(?<![\w.-])({'|'.join(names)})(?![\w.])({_IN_BACKGROUND})?"
    depth, is_repeated = 0, []
    for keyword, name, runs_beside in re.findall(f"{_COMMENT}|{_KEYWORD}|{named}", script, re.M):
        depth += {"do": 1, "done": -1}.get(keyword, 0)
        if name:
            is_repeated.append(depth > 0 and not runs_beside)
    return is_repeated


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read(_MOST_BYTES))
