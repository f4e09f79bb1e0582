"""Starts the probes of truegreen, and gives way to the sitecustomize that it hides.

Every Python on the machine may run this file, so it keeps to what 2.7 can parse.
"""

import os
import sys

# Python 2 empties a module that nothing refers to.
this_module = sys.modules.get("sitecustomize")
folder = os.path.dirname(__file__)
try:
    place = sys.path.index(folder)
    del sys.path[place]
    sys.path_importer_cache.pop(folder, None)

    # An empty entry of PYTHONPATH is the working directory, but an empty PYTHONPATH is not.
    added = os.environ.get("TRUEGREEN_PROBE_PYTHONPATH")
    is_all = added == os.environ.get("PYTHONPATH")
    if added == folder and not is_all and os.getcwd() not in sys.path:
        sys.path.insert(place, os.getcwd())
    elif added != folder and is_all and sys.path[place] == os.getcwd():
        del sys.path[place]

    if added and sys.version_info[:2] >= (3, 7):
        with open(os.path.join(folder, "truegreen-imports.py"), "rb") as source:
            # Coverage tools leave out code that has no file.
            code = compile(source.read(), "<truegreen>", "exec")
        scope = {"__name__": "truegreen"}  # type: dict[str, object]
        exec(code, scope)
        eval("watch", scope)(folder)
except Exception:
    pass

if getattr(this_module, "__file__", None) == __file__ and folder not in sys.path:
    del sys.modules["sitecustomize"]
    # With no other, this raises the ImportError that `site` expects.
    __import__("sitecustomize")
