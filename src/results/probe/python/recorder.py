"""Writes the records of a probe, and takes the probes out of what tests can see.

It imports nothing that Python has not loaded at start, and binds the functions of `os` early,
because tests replace them.
"""

from __future__ import annotations

import sys
from os import (
    O_APPEND,
    O_CREAT,
    O_EXCL,
    O_WRONLY,
    chmod,
    close,
    environ,
    fstat,
    getpid,
    unlink,
    write,
)
from os import open as open_descriptor
from time import time_ns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FOLDER = "TRUEGREEN_PROBE"
SESSION = "TRUEGREEN_PROBE_SESSION"
LOADERS = ("PYTHONPATH", "NODE_OPTIONS", "RUBYOPT")
LONGEST_TEXT = 4096
ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), ord('"'), ord("\\")]}


def to_json(value: object) -> str:
    if isinstance(value, str):
        text = value[:LONGEST_TEXT]
        is_plain = text.isprintable() and '"' not in text and "\\" not in text
        return f'"{text if is_plain else text.translate(ESCAPES)}"'
    if isinstance(value, dict):
        pairs = [f'"{key}":{to_json(part)}' for key, part in value.items() if part is not None]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join([to_json(part) for part in value]) + "]"
    return str(value).lower()


class Session:
    """The file of one run. No descriptor stays open, for a test to find or to close."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.process = getpid()
        self.unwritten: list[str] = []

    def add(self, kind: str, content: object) -> None:
        self.unwritten.append(f'{{"{kind}":{to_json(content)}}}\n')

    def flush(self) -> None:
        if getpid() != self.process:
            return
        descriptor = open_descriptor(self.path, O_WRONLY | O_APPEND)
        try:
            data = "".join(self.unwritten).encode("utf-8", "replace")
            self.unwritten.clear()
            if write(descriptor, data) < len(data):
                self.withdraw()
        finally:
            close(descriptor)

    def withdraw(self) -> None:
        """Leaves this run to the console, since the records would be wrong."""
        self.unwritten.clear()
        try:
            if getpid() == self.process:
                unlink(self.path)
        except Exception:
            pass


class Recorder:
    """What the probes of one process share."""

    def __init__(self, import_watcher: Any) -> None:
        self.import_watcher = import_watcher
        self.folder = environ.get(FOLDER)
        self.hidden: dict[str, str] = {}
        self.session: Session | None = None
        # A run that starts during another belongs to one of its tests.
        self.is_busy = False

    def hide(self) -> None:
        """Gives the environment back as it would be without truegreen."""
        try:
            sys.meta_path[:] = [f for f in sys.meta_path if f is not self.import_watcher]
            for name in LOADERS:
                added = environ.get(f"{FOLDER}_{name}")
                if added and added in environ.get(name, ""):
                    value = environ.pop(name)
                    if value != added or added.endswith((":", " ")):
                        environ[name] = value.replace(added, "", 1)
            for name in [name for name in environ if name.startswith(FOLDER)]:
                self.hidden[name] = environ.pop(name)
        except Exception:
            pass

    def pass_on(self) -> None:
        """Lets a worker that starts before the next `hide` add to this session."""
        added = self.hidden.get(f"{FOLDER}_PYTHONPATH")
        if self.session and added:
            own = environ.get("PYTHONPATH")
            added = added.rstrip(":") + ("" if own is None else ":")
            environ[f"{FOLDER}_PYTHONPATH"] = added
            environ["PYTHONPATH"] = added + (own or "")
            environ[SESSION] = self.session.path

    def join(self) -> bool:
        """Takes up the session that was passed on to this process, if one was."""
        path = self.hidden.pop(SESSION, None)
        self.session = Session(path) if path else None
        return path is not None

    def describe(self, stream: Any) -> dict[str, int] | None:
        """Where a runner's output goes, which tells a run of the command from a test's own."""
        try:
            status = fstat(stream.fileno())
        except Exception:
            return None
        return {"mode": status.st_mode, "inode": status.st_ino}

    def start(self, runner: str, output: dict[str, int] | None) -> None:
        if self.folder:
            session = Session(f"{self.folder}/{time_ns()}-{getpid()}")
            close(open_descriptor(session.path, O_WRONLY | O_CREAT | O_EXCL, 0o600))
            # A test may change the user. No other can find the folder.
            chmod(session.path, 0o622)
            self.session = session
            session.add("start", {"runner": runner, "output": output})
            session.flush()

    def add(self, kind: str, content: object) -> None:
        if self.session:
            self.session.add(kind, content)

    def flush(self) -> None:
        if self.session:
            self.session.flush()

    def end(self) -> None:
        self.add("end", {})
        self.flush()
        self.session = None

    def withdraw(self) -> None:
        if self.session:
            self.session.withdraw()
        self.session = None

    def guard(self, action: Callable[..., object], *arguments: object) -> None:
        """No fault of a probe reaches the runner."""
        try:
            action(*arguments)
        except Exception:
            self.withdraw()
