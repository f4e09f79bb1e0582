"""Waits until a test runner is imported, and only then loads its probe."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

PROBES = {
    "_pytest.config": "pytest_probe.py",
    "unittest.runner": "unittest_probe.py",
    "tox.tox_env.api": "tox_probe.py",
}


class ImportWatcher:
    """A finder that finds what the others would, and learns when that module has run."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.awaited = dict(PROBES)
        self.recorder: Any = None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "unittest.__main__" and self.recorder:
            self.recorder.hide()
        # Taken out meanwhile, since another finder may ask all the finders too.
        probe = self.awaited.pop(name, None)
        if probe is None:
            return None
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
            # A loader with that name serves this module alone.
            if spec and getattr(spec.loader, "name", None) == name:
                self.follow(spec.loader, probe)
            return spec
        except Exception:
            return None
        finally:
            self.awaited[name] = probe

    def follow(self, loader: Any, probe: str) -> None:
        def exec_module(module: ModuleType) -> None:
            del loader.exec_module
            loader.exec_module(module)
            try:
                self.recorder = self.recorder or self.load("recorder.py")["Recorder"](self)
                self.load(probe)["attach"](module, self.recorder)
            except Exception:
                pass

        loader.exec_module = exec_module

    def load(self, file: str) -> dict[str, Any]:
        scope = {"__name__": "truegreen"}
        with open(f"{self.folder}/truegreen-{file}", "rb") as source:
            exec(compile(source.read(), "<truegreen>", "exec"), scope)
        return scope

    def invalidate_caches(self) -> None:
        """Some callers expect this of every finder."""


def watch(folder: str) -> None:
    sys.meta_path.insert(0, ImportWatcher(folder))
