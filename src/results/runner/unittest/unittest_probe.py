"""The probe for unittest. It follows the result object of the outermost text runner.

It wraps only methods that return before the next test runs, so it is in no traceback.
"""

from __future__ import annotations

import sys
from os.path import abspath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from recorder import Recorder


def local_of_a_caller(function: str, name: str) -> Any:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != function:
        frame = frame.f_back
    return frame.f_locals.get(name) if frame else None


def cases(suite: Any) -> Iterator[Any]:
    """Not by `iter`, which would use up a suite that is made as it runs."""
    members = getattr(suite, "_tests", None)
    if isinstance(members, list):
        for member in members:
            yield from cases(member)
    else:
        yield suite


def module_of(test: Any) -> Any:
    """The module of a test that a project wrote, unlike a doctest or a stand-in of unittest."""
    name = type(test).__module__
    return None if name.partition(".")[0] in ("unittest", "doctest") else sys.modules.get(name)


def file_of(module: Any) -> str | None:
    file = getattr(module, "__file__", None)
    return abspath(file) if file else None


def describe(test: Any) -> dict[str, Any]:
    method = getattr(test, "_testMethodName", None)
    if method is None:
        # A failure or skip of a whole class or module: `setUpClass (module.Class)`.
        method, _, owner = str(test).partition(" (")
        owner = owner.rstrip(")")
        module = owner
        suites: list[str] = []
        while module and module not in sys.modules:
            module, _, suite = module.rpartition(".")
            suites.insert(0, suite)
        file = file_of(sys.modules.get(module))
        return {"title": f"{owner}.{method}", "file": file, "suites": suites}
    kind, file = type(test), file_of(module_of(test))
    function = getattr(kind, method, None)
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    has_own_title = kind.__module__ == "doctest" or kind.__name__ == "FunctionTestCase"
    return {
        "title": test.id() if has_own_title else f"{kind.__module__}.{kind.__qualname__}.{method}",
        "file": file,
        "suites": kind.__qualname__.split("."),
        "name": method,
        "line": code.co_firstlineno if code and abspath(code.co_filename) == file else None,
    }


def is_whole(modules: set[Any]) -> bool:
    """Whether unittest was asked for every test of these modules."""
    program = local_of_a_caller("runTests", "self")
    if program is None or getattr(program, "testNamePatterns", None):
        return False
    names = getattr(program, "testNames", None) or ()
    has_own_choice = any(hasattr(module, "load_tests") for module in modules)
    return all(name in sys.modules for name in names) and not has_own_choice


class Run:
    """Its methods are those of a result object."""

    def __init__(self, recorder: Recorder, result: Any) -> None:
        self.recorder = recorder
        self.result = result
        self.handled_error = sys.exc_info()[1]
        # A test may fail several times over, and has one result.
        self.outcomes: dict[int, tuple[str, str | None] | None] = {}
        # The tests with a subtest that passed. unittest gives them no result if another is skipped.
        self.partly_passed: set[int] = set()

    def startTestRun(self) -> None:
        self.recorder.start("unittest", self.recorder.describe(self.result.stream))
        modules = {module_of(test) for test in cases(local_of_a_caller("run", "test"))}
        for file in sorted(filter(None, map(file_of, modules))):
            self.recorder.add("loaded", file)
        if not is_whole(modules):
            self.recorder.add("selection", "filter")

    def startTest(self, test: Any) -> None:
        self.recorder.add("running", describe(test)["title"])
        self.recorder.flush()

    def settle(self, test: Any, status: str, detail: str | None = None) -> None:
        if type(test).__name__ == "_FailedTest":
            self.recorder.add("unloaded", test._testMethodName)
            self.outcomes[id(test)] = None
        elif hasattr(test, "_subDescription"):
            # Each skipped subtest is in unittest's totals, and its test then is not.
            self.record(test.test_case, status, detail, " " + test._subDescription())
            self.outcomes.setdefault(id(test.test_case), None)
        elif hasattr(test, "_testMethodName"):
            self.outcomes[id(test)] = (status, detail)
        else:
            self.record(test, status, detail)

    def record(self, test: Any, status: str, detail: str | None, suffix: str = "") -> None:
        described = describe(test)
        described.update(title=described["title"] + suffix, status=status, detail=detail)
        self.recorder.add("result", described)

    def addSuccess(self, test: Any) -> None:
        self.settle(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        self.settle(test, "failed", err[0].__name__)

    def addError(self, test: Any, err: Any) -> None:
        self.settle(test, "errored", err[0].__name__)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is None:
            self.partly_passed.add(id(test))
        else:
            is_failure = issubclass(err[0], test.failureException)
            self.settle(test, "failed" if is_failure else "errored", err[0].__name__)

    def addSkip(self, test: Any, reason: str) -> None:
        self.settle(test, "skipped", str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.settle(test, "xfailed")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.settle(test, "failed", "unexpected success")

    def stopTest(self, test: Any) -> None:
        has_passes = id(test) in self.partly_passed
        self.partly_passed.discard(id(test))
        if id(test) in self.outcomes:
            outcome = self.outcomes.pop(id(test))
            if outcome:
                self.record(test, *outcome)
            elif has_passes:
                self.record(test, "passed", None)
        elif sys.exc_info()[1] is self.handled_error:
            # A subclass keeps its outcomes to itself.
            self.recorder.withdraw()

    def stopTestRun(self) -> None:
        if self.result.shouldStop or sys.exc_info()[1] is not self.handled_error:
            self.recorder.add("cut-short", {})
        self.recorder.end()


def attach(module: Any, recorder: Recorder) -> None:
    text_result = module.TextTestResult
    base = text_result.__mro__[1]
    runs: list[Run] = []

    def tell(name: str, result: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        if name == "startTestRun" and not recorder.is_busy and isinstance(result, text_result):
            recorder.hide()
            recorder.is_busy = True
            runs.append(Run(recorder, result))
        if runs and runs[0].result is result:
            run = runs[0]
            if name == "stopTestRun":
                runs.clear()
                recorder.is_busy = False
            getattr(run, name)(*arguments, **keywords)

    def listened(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def listen(result: Any, *arguments: Any, **keywords: Any) -> Any:
            recorder.guard(tell, name, result, arguments, keywords)
            return method(result, *arguments, **keywords)

        listen.__name__, listen.__doc__ = name, method.__doc__
        listen.__dict__["__wrapped__"] = method
        return listen

    for name in vars(Run):
        if name.startswith(("add", "start", "stop")):
            setattr(base, name, listened(name, getattr(base, name)))
