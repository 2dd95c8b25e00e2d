"""What `warpwatch exec` adds to a Python program: its places, its counts and a traceback."""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

HERE = os.path.dirname(__file__)
SDK = os.path.join(os.path.dirname(HERE), "warpwatch")
FOLDERS = {"places": f"{SDK}/_why/places", "fits": f"{SDK}/_fits", "counts": f"{HERE}/counts"}
PACKAGE = "_warpwatch_exec"


class _Importer:
    """Imports our files under private names, and leaves no module behind: the program may import
    its own warpwatch.

    Our own folder is often read-only, so the job's first Python leaves the compiled code in the
    wrapper's folder for the others.
    """

    def __init__(self, folder: str) -> None:
        self._cache = f"{folder}/{sys.implementation.cache_tag}-{sys.hexversion:x}.code"
        self._code: dict[str, CodeType] = {}
        self._should_save = False
        try:
            if _is_private(folder):
                self._should_save = True
                with open(self._cache, "rb") as file:
                    self._code = marshal.loads(file.read())
                self._should_save = False
        except (OSError, EOFError, ValueError):
            return

    def __enter__(self) -> _Importer:
        sys.meta_path.insert(0, self)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
        if self._should_save:
            self._save()

    def load(self, name: str) -> ModuleType:
        return __import__(f"{PACKAGE}_{name}")

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith(PACKAGE):
            return None
        top, _dot, inner = name[len(PACKAGE) + 1 :].partition(".")
        path = f"{FOLDERS[top]}/{inner or '__init__'}.py" if top in FOLDERS else f"{HERE}/{top}.py"
        make_spec = sys.modules["_frozen_importlib"].ModuleSpec
        spec: ModuleSpec = make_spec(name, self, origin=path, is_package=not inner)
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__file__ = str(module.__spec__ and module.__spec__.origin)
        if path not in self._code:
            with open(path, "rb") as file:
                self._code[path] = compile(file.read(), path, "exec")
        exec(self._code[path], vars(module))

    def _save(self) -> None:
        try:
            with open(part := f"{self._cache}.{os.getpid()}", "wb") as file:
                marshal.dump(self._code, file)
            os.rename(part, self._cache)
        except OSError:
            return


def _is_private(folder: str) -> bool:
    """A process can outlive the wrapper, or take its variables to another machine. Anyone can then
    make a folder of this name, and must not get us to run its code or to write a secret there."""
    try:
        found = os.lstat(folder)
    except OSError:
        return False
    return sys.platform == "win32" or (found.st_uid == os.geteuid() and not found.st_mode & 0o022)


def start() -> None:
    folder = os.environ["WARPWATCH_EXEC"]
    with _Importer(folder) as importer:
        names = ("places", "counts", "fits", "failures", "memory_cap")
        places, counts, fits, failures, memory_cap = map(importer.load, names)
    forwarder = counts.follow(folder, places, fits) if _is_private(folder) else None
    fields = [memory_cap.fields, *([forwarder.fields] if forwarder else [])]
    # Before any other exit handler of ours, so that the sampler is the last to stop.
    if os.environ.get("WARPWATCH_DISABLE", "").strip().lower() not in ("1", "true", "yes", "on"):
        places.keep_ticks(lambda: ",".join([some() for some in fields]))
        places.start()
        places.imports.after_import("torch.cuda.memory", memory_cap.follow_torch)
    if forwarder:
        failures.start(folder)
