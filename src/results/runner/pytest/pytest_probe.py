"""The probe for pytest: a plugin that only listens.

It is registered by hand. As an entry point it would show in the header and in `pip freeze`.
"""

from __future__ import annotations

import sys
from os.path import abspath, join, relpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from recorder import Recorder

DRY_RUNS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")
FILTERS = ("keyword", "markexpr", "deselect", "lf", "stepwise")


def explain(report: Any) -> str | None:
    """The reason of a skip or an expected failure, or the first line of an error."""
    if hasattr(report, "wasxfail"):
        return without(str(report.wasxfail), "reason: ")
    if report.skipped and isinstance(report.longrepr, (tuple, list)):
        return without(without(str(report.longrepr[2]), "Skipped"), ": ")
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else report.longrepr
    return message.partition("\n")[0] if isinstance(message, str) else None


def without(text: str, prefix: str) -> str:
    return text[len(prefix) :] if text.startswith(prefix) else text


def is_refused(kind: Any) -> bool:
    """pytest passes over a class that has a constructor, its own or a base's."""
    has_constructor = kind.__init__ is not object.__init__ or kind.__new__ is not object.__new__
    return has_constructor and bool(getattr(kind, "__test__", True))


def status_of(report: Any) -> str | None:
    if report.failed:
        return "errored" if report.when in ("setup", "teardown") else "failed"
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    if report.passed and report.when == "call":
        return "xpassed" if hasattr(report, "wasxfail") else "passed"
    return None


class Run:
    """Turns what pytest reports of one session into records."""

    def __init__(self, recorder: Recorder, config: Any) -> None:
        self.recorder = recorder
        self.config = config
        self.output = recorder.describe(sys.stdout)
        self.is_worker = recorder.join()
        self.paths: dict[str, tuple[str, str]] = {}
        self.retried: set[str] = set()
        # For each file, whether it is loaded only for its doctests.
        self.is_source: dict[str, bool] = {}
        self.finished = 0
        self.last_set_up: Any = None

    def locate(self, node_path: str) -> tuple[str, str]:
        """A file's full path, and the one that pytest prints."""
        if node_path not in self.paths:
            root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)
            start, file = str(self.config.invocation_params.dir), abspath(join(root, node_path))
            self.paths[node_path] = (file, node_path if start == root else relpath(file, start))
        return self.paths[node_path]

    def describe(self, node_id: str, location: Any = None) -> dict[str, Any]:
        node_path, separator, rest = node_id.partition("::")
        file, path = self.locate(node_path)
        names, bracket, parameters = rest.partition("[")
        *suites, name = names.split("::")
        # An inherited test is written in another file.
        has_line = location and location[0] == node_path and location[1] is not None
        return {
            "title": path + separator + rest,
            "path": path,
            "file": file,
            "suites": suites or None,
            "name": name + bracket + parameters,
            "line": location[1] + 1 if has_line else None,
        }

    def start(self) -> None:
        if self.is_worker:
            return
        self.recorder.start("pytest", self.output)
        option = self.config.option
        if any(getattr(option, name, False) for name in DRY_RUNS):
            self.recorder.add("dry-run", {})
        has_node_ids = any("::" in str(argument) for argument in self.config.args)
        if has_node_ids or any(getattr(option, name, False) for name in FILTERS):
            self.recorder.add("selection", "filter")

    def collecting(self, collector: Any) -> None:
        node_id, kinds = str(collector.nodeid), [kind.__name__ for kind in type(collector).__mro__]
        if "DoctestModule" in kinds:
            self.is_source.setdefault(node_id, True)
        elif "Module" in kinds:
            self.is_source[node_id] = False
        elif kinds[0] == "Class" and is_refused(collector.obj):
            self.recorder.add("refused", self.describe(node_id))

    def collected(self, report: Any) -> None:
        node_id = str(report.nodeid)
        if not self.is_worker and report.failed:
            self.recorder.add("unloaded", self.describe(node_id)["title"])
        elif not self.is_worker and report.skipped:
            self.record(self.describe(node_id), "skipped", report)
        elif report.passed and node_id.endswith(".py") and self.is_source.get(node_id) is False:
            self.recorder.add("loaded", self.locate(node_id)[0])

    def deselected(self, items: Sequence[Any]) -> None:
        for item in items:
            test = self.describe(str(item.nodeid), getattr(item, "location", None))
            self.recorder.add("left-out", {**test, "by": "filter"})

    def starting(self, node_id: str) -> None:
        if not self.is_worker:
            node_path, separator, rest = str(node_id).partition("::")
            self.recorder.add("running", self.locate(node_path)[1] + separator + rest)
            self.recorder.flush()

    def setting_up(self, item: Any) -> None:
        # The `flaky` plugin reports only the last try.
        if item is self.last_set_up:
            self.retried.add(str(item.nodeid))
        self.last_set_up = item

    def reported(self, report: Any) -> None:
        if self.is_worker:
            return
        node_id, status = str(report.nodeid), status_of(report)
        if report.outcome in ("rerun", "retried"):
            self.retried.add(node_id)
        elif status is None and not report.passed:
            # An outcome that a plugin has made up.
            self.finished += 1
        if status is None:
            return
        test = self.describe(node_id, report.location)
        if type(report).__name__.lower() == "subtestreport":
            # As in pytest's own totals.
            if report.failed or (report.skipped and self.config.option.verbose > 0):
                test["title"] += " " + report.head_line[len(report.location[2]) :].strip()
                self.record(test, status, report)
            return
        if report.when != "teardown":
            self.finished += 1
            self.last_set_up = None
            status = "flaky" if status == "passed" and node_id in self.retried else status
            self.retried.discard(node_id)
        self.record(test, status, report)

    def record(self, test: dict[str, Any], status: str, report: Any) -> None:
        test["status"] = status
        test["detail"] = None if status == "passed" else explain(report)
        self.recorder.add("result", test)

    def finish(self, session: Any) -> None:
        if self.is_worker:
            return
        if self.finished < session.testscollected:
            self.recorder.add("cut-short", {"planned": session.testscollected})
        self.recorder.end()


def attach(module: Any, recorder: Recorder) -> None:
    get_config, guard, hook = module.get_config, recorder.guard, module.hookimpl

    class Plugin:
        def __init__(self, config: Any) -> None:
            self.run = Run(recorder, config)

        def pytest_sessionstart(self) -> None:
            guard(self.run.start)

        def pytest_collectstart(self, collector: Any) -> None:
            guard(self.run.collecting, collector)

        def pytest_collectreport(self, report: Any) -> None:
            guard(self.run.collected, report)

        def pytest_deselected(self, items: Sequence[Any]) -> None:
            guard(self.run.deselected, items)

        def pytest_collection_finish(self) -> None:
            guard(recorder.flush)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            guard(self.run.starting, nodeid)

        def pytest_runtest_setup(self, item: Any) -> None:
            guard(self.run.setting_up, item)

        def pytest_runtest_logreport(self, report: Any) -> None:
            guard(self.run.reported, report)

        def pytest_sessionfinish(self, session: Any) -> None:
            guard(self.run.finish, session)

        # All workers collect the same tests, so only the first is asked what it left out.
        def pytest_xdist_setupnodes(self) -> None:
            guard(recorder.pass_on)

        def pytest_xdist_newgateway(self) -> None:
            recorder.hide()

    hook(optionalhook=True)(Plugin.pytest_xdist_setupnodes)
    hook(optionalhook=True)(Plugin.pytest_xdist_newgateway)
    # The terminal's plugin may still fail a test for its subtests.
    hook(trylast=True)(Plugin.pytest_runtest_logreport)
    hook(tryfirst=True)(Plugin.pytest_sessionstart)

    def register(config: Any) -> None:
        recorder.hide()
        recorder.is_busy = True
        config.add_cleanup(lambda: setattr(recorder, "is_busy", False))
        config.pluginmanager.register(Plugin(config), "truegreen")

    def get_probed_config(*arguments: Any, **keywords: Any) -> Any:
        config = get_config(*arguments, **keywords)
        if not recorder.is_busy:
            guard(register, config)
        return config

    module.get_config = get_probed_config
