"""For scripts/bench: a repository with 200 jobs of 1,000 tests each, at 50 ms a request.

It prints its address, and serves on loopback until its input closes.
"""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = {"sha": "a" * 40}
TIME = "2026-01-01T00:00:00.0000000Z"
DONE = {"status": "completed", "conclusion": "success", "created_at": TIME}
PATHS = [f".github/workflows/{n}.yml" for n in range(10)]
STEP = ["##[group]Run ./suite", "./suite", "shell: bash {0}", "##[endgroup]", "1..1000"]
STEP += [f"ok {n} - case {n}" for n in range(1, 1001)]
LOG = "".join(f"{TIME} {line}\n" for line in [*STEP, "Cleaning up orphan processes"])


def answer(path: list[str]) -> object:
    """`path` is what follows /repos/acme/app."""
    rows: list[dict[str, object]]
    match path:
        case ["branches", name]:
            return {"name": name, "commit": COMMIT}
        case ["contents", *_]:
            return [{"path": file, "type": "file", **COMMIT} for file in PATHS]
        case ["actions", "workflows"]:
            rows = [{"id": n, "name": file, "path": file} for n, file in enumerate(PATHS)]
            rows = [{**row, "state": "active", **DONE} for row in rows]
        case ["actions", "workflows", number, "runs"]:
            ids = {"id": int(number), "workflow_id": int(number), "repository": {"id": 1}}
            rows = [{**ids, "event": "push", "head_sha": COMMIT["sha"], **DONE}]
        case ["actions", "runs", _, "jobs"]:
            rows = [{"id": n, "name": f"job{n}", "runner_name": "own", **DONE} for n in range(20)]
        case _:
            return {"id": 1, "full_name": "acme/app", "default_branch": "main"}
    return {"total_count": len(rows), path[-1].replace("runs", "workflow_runs"): rows}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        time.sleep(0.05)
        path = self.path.partition("?")[0].split("/")
        body = (LOG if path[1] == "log" else json.dumps(answer(path[4:]))).encode()
        self.send_response_only(302 if path[-1] == "logs" else 200)
        self.send_header("Location", "/log")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"http://127.0.0.1:{server.server_port}", flush=True)
sys.stdin.read()
