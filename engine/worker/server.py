"""The worker's side of the pipe.

In:  {"id", "operation", "arguments"}, or {"cancel": id}.
Out: {"type": "hello", "prefix"} once; then for each request any number of {"type": "progress" | "features", ...}
     and one {"type": "result" | "error" | "cancelled", ...}.
"""

import json
import os
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue
from threading import Thread
from typing import Any

from ..errors import InputError

MODULES = "editing", "measurement", "export", "roofs", "changes", "facades"
"""Those with `OPERATIONS`. Each is imported when it is first needed, and those that need no torch come first."""


def _operation(name: str) -> Callable[..., Any]:
    tables = (import_module(f".{module}", __package__).OPERATIONS for module in MODULES)
    return next(table[name] for table in tables if name in table)


class CancelledError(Exception):
    pass


def serve(**more_operations: Callable[..., Any]) -> None:
    """Answers requests one at a time, and exits as soon as standard input closes, as it does when QGIS ends."""
    # Libraries may print, and on Windows loading one stalls while a thread reads the real standard input.
    incoming, outgoing = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
    cancelled: set[int] = set()

    def listen() -> None:
        for message in map(json.loads, incoming):
            if "cancel" in message:
                cancelled.add(message["cancel"])
            else:
                inbox.put(message)
        os._exit(0)

    def send(kind: str, **content: Any) -> None:
        print(json.dumps({"type": kind, **content}, default=str), file=outgoing, flush=True)

    def emit(kind: str, **content: Any) -> None:
        if request["id"] in cancelled:
            raise CancelledError
        send(kind, **content)

    Thread(target=listen, daemon=True).start()
    send("hello", prefix=sys.prefix)
    while request := inbox.get():
        try:
            operation = more_operations.get(request["operation"]) or _operation(request["operation"])
            send("result", value=operation(emit, **request["arguments"]))
        except CancelledError:
            send("cancelled")
        except InputError as error:
            send("error", message=str(error), log="")
        except Exception as error:
            send("error", message=f"The engine failed: {error}", log=traceback.format_exc())
