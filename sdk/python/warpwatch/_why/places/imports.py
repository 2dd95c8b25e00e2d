"""Acts on a module when the program imports it, since to import it ourselves would cost time."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def after_import(name: str, act: Callable[[ModuleType], None]) -> None:
    if module := sys.modules.get(name):
        act(module)
        return
    _finder.acts[name] = act
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


class _Finder:
    """The other finders do the work. This one stays when it is done, since to take it out could
    make another thread's import skip one of them."""

    def __init__(self) -> None:
        self.acts: dict[str, Callable[[ModuleType], None]] = {}

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        act = self.acts.pop(name, None)  # another finder may ask all the rest in its turn
        if not act:
            return None
        others = [one for one in sys.meta_path if one is not self and hasattr(one, "find_spec")]
        try:
            spec = next(filter(None, (one.find_spec(name, *where) for one in others)), None)
        finally:
            self.acts[name] = act
        loader: Any = spec and spec.loader
        if isinstance(loader, type) or not hasattr(loader, "__dict__"):
            return spec

        def run_and_act(module: ModuleType) -> None:
            del loader.exec_module
            loader.exec_module(module)
            if module.__name__ == name and name in self.acts:
                del self.acts[name]
                try:
                    act(module)
                except Exception:  # a version that we do not know must still be imported
                    return

        if hasattr(loader, "exec_module"):
            loader.exec_module = run_and_act
        return spec


_finder = _Finder()
