"""A run's files: appends to the log and watches for the cancel file.

Both can hang on NFS, so they have a thread of their own, and callers only ever queue.
"""

from __future__ import annotations

import contextlib
import errno
import os
import threading
import time
from collections import deque
from collections.abc import Callable

from ._harmless import Doorbell, start_background_thread, warn_once

MAX_QUEUED_LINES = 20_000
CLOSE_WAIT = 2.0
SLOW_RETRY = 1.0


class LogFile:
    # Once a wait has run out, later ones are skipped until some log closes: a program with many
    # short runs must not pay for a dead disk each time.
    _disk_hangs = False

    def __init__(self, folder: str, run_id: str) -> None:
        self._folder = folder
        self._stem = os.path.join(folder, run_id)
        self._queued: deque[str] = deque()
        self._bell = Doorbell()
        self._closing = False
        self._closed = threading.Event()
        self._file: int | None = None
        self._sign_of_life: int | None = None
        self._unwritten = b""

    def start(self, on_cancel: Callable[[], None], check_seconds: float) -> None:
        start_background_thread(lambda: self._serve(on_cancel, check_seconds))

    def append(self, line: str) -> None:
        """It is written at the next look for a cancel, or dropped if the disk is far behind."""
        if not self._closing and len(self._queued) < MAX_QUEUED_LINES:
            self._queued.append(line)

    def close_with(self, last_line: str) -> None:
        self._queued.append(last_line)
        self._closing = True
        self._bell.ring()

    def wait_until_closed(self) -> None:
        if not LogFile._disk_hangs and not self._closed.wait(CLOSE_WAIT):
            LogFile._disk_hangs = True
            self._warn("the disk does not answer")

    def _serve(self, on_cancel: Callable[[], None], check_seconds: float) -> None:
        cancel_file = self._stem + ".cancel"
        reopened_at = retry_at = check_at = time.monotonic()
        check_cost = 0.0
        while True:
            closing, now = self._closing, time.monotonic()
            due = (self._queued or self._unwritten) and now >= retry_at
            if (closing or due) and not self._flush(closing):
                retry_at = now + SLOW_RETRY
            if closing:
                break
            if now - reopened_at > SLOW_RETRY:
                # NFS remembers that a name is missing until its folder is opened again.
                with contextlib.suppress(OSError):
                    os.scandir(self._folder).close()
                reopened_at = now
            if now >= check_at:
                began = time.monotonic()
                if os.access(cancel_file, os.F_OK):
                    on_cancel()
                # Where a look-up is a round trip to a file server, look more rarely. The estimate
                # rises slowly, so that one pre-empted check does not delay a cancel.
                check_cost = min(time.monotonic() - began, check_cost * 1.1 + 1e-6)
                check_at = began + min(check_cost * 200, SLOW_RETRY)
            self._bell.wait(check_seconds)
        for file in (self._file, self._sign_of_life):
            if file is not None:
                with contextlib.suppress(OSError):
                    os.close(file)
        LogFile._disk_hangs = False
        self._closed.set()

    def _flush(self, closing: bool) -> bool:
        """What a full disk refuses is kept, so that the log goes on whole once there is room."""
        if closing or not self._unwritten:
            lines = [self._queued.popleft() for _ in range(len(self._queued))]
            self._unwritten += "".join(lines).encode()
        try:
            if self._file is None:
                self._file = self._create()
            while self._unwritten:
                self._unwritten = self._unwritten[os.write(self._file, self._unwritten) :]
        except OSError as error:
            self._warn(error.strerror or repr(error))
            return False
        return True

    def _create(self) -> int:
        """Takes over an empty file, which is a queued run, but never another run's log."""
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, 0o700)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        file = os.open(self._stem + ".jsonl", flags, 0o666)
        if os.fstat(file).st_size > 0:
            os.close(file)
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        if temporary := getattr(os, "O_TEMPORARY", 0):
            # Windows deletes it when the process ends, however that happens.
            with contextlib.suppress(OSError):
                self._sign_of_life = os.open(self._stem + ".alive", flags | temporary)
        return file

    def _warn(self, cause: str) -> None:
        advice = "The job goes on. Set WARPWATCH_DIR to a folder that works."
        warn_once("log", f"cannot write {self._stem}.jsonl: {cause}. {advice}")
