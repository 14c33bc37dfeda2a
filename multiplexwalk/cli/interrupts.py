"""Stopping promptly on Ctrl-C, and never halfway through replacing results."""

import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

EXIT_CODE = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 1.0

# Folders to remove if the process has to end without unwinding.
drafts: set[Path] = set()
_announced = threading.Lock()


def announce() -> None:
    """Say that the run was stopped, once, whichever thread gets here first."""
    if _announced.acquire(blocking=False):
        os.write(2, b"Interrupted. Earlier results are as they were.\n")


def stop_promptly() -> None:
    """Make Ctrl-C and `kill` end this process within a second or so.

    Python raises KeyboardInterrupt only between native calls, and one eigensolve or matrix product
    can take minutes. So a thread also hears the signal, and ends a process that lingers.
    """
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.detach())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_if_lingering, args=(listener,), daemon=True).start()


def _end_if_lingering(listener: socket.socket) -> None:
    while listener.recv(1)[0] not in _SIGNALS:
        continue
    time.sleep(_GRACE_SECONDS)
    import psutil

    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            worker.terminate()
    for draft in list(drafts):
        shutil.rmtree(draft, ignore_errors=True)
    announce()
    os._exit(EXIT_CODE)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C and `kill` during a brief last step that must not be left half done."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {s: signal.signal(s, signal.SIG_IGN) for s in _SIGNALS if in_main_thread}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
