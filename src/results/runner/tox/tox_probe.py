"""Hands the Python probes on to the commands of tox 4, which drops the variables that load them.

It records nothing itself.
"""

from __future__ import annotations

from os import environ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from recorder import Recorder

ADDED = "TRUEGREEN_PROBE_PYTHONPATH"


def hand_on(variables: dict[str, str], records: str, probes: str) -> None:
    own = variables.get("PYTHONPATH")
    # It is there already if the settings pass the variable on, and at the second call.
    if own is not None and probes in own.split(":"):
        variables.setdefault(ADDED, environ[ADDED])
    else:
        variables[ADDED] = probes + ("" if own is None else ":")
        variables["PYTHONPATH"] = variables[ADDED] + (own or "")
    variables["TRUEGREEN_PROBE"] = records


def attach(module: Any, recorder: Recorder) -> None:
    original = module.ToxEnv.environment_variables.fget
    records, probes = environ["TRUEGREEN_PROBE"], environ[ADDED].rstrip(":")

    def environment_variables(environment: Any) -> dict[str, str]:
        variables: dict[str, str] = original(environment)
        # The variable is hidden if this tox runs inside a test.
        if ADDED in environ:
            recorder.guard(hand_on, variables, records, probes)
        return variables

    module.ToxEnv.environment_variables = property(environment_variables)
