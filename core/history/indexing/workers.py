"""Runs `extract` in other processes when there is enough to read, while this one writes the index.

They are plain subprocesses: forking is unsafe in the servers, which have threads.
"""

import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread

import msgspec

from core.base.errors import UserError
from core.history.exclusions import Exclusions
from core.history.indexing.extract import Batch, Finished, Task, extract

PARALLEL_BYTES = 8 * 2**20
MOST_WORKERS = 3
"""The writer cannot keep up with more."""
BACKLOG_BYTES = 48 * 2**20
"""Enough for the workers to carry on while the writer commits."""


def extract_all(tasks: list[Task], exclusions: Exclusions, size: int) -> Generator[Batch | Finished, None, None]:
    """Tasks are begun in order, and each one's messages keep theirs."""
    if size < PARALLEL_BYTES:
        for task in tasks:
            yield from extract(task, exclusions)
        return
    shares: list[list[Task]] = [[] for _ in range(min(os.cpu_count() or 1, MOST_WORKERS, len(tasks)))]
    loads = [0] * len(shares)
    for task in tasks:
        lightest = loads.index(min(loads))
        shares[lightest].append(task)
        loads[lightest] += max((file.size for file in task.files), default=0) + 10_000
    # -P keeps a `core` in the working folder from being imported in place of this one.
    command = [sys.executable, "-P", "-m", extract.__module__]
    workers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in shares]
    messages = _Backlog(BACKLOG_BYTES)
    relays = [
        Thread(target=_relay, args=(worker, msgspec.msgpack.encode((share, exclusions)), messages), daemon=True)
        for worker, share in zip(workers, shares, strict=True)
    ]
    decode = msgspec.msgpack.Decoder(Batch | Finished).decode
    try:
        for relay in relays:
            relay.start()
        for _ in workers:
            yield from map(decode, iter(messages.get, None))
        if any(worker.wait() for worker in workers):
            raise UserError(
                "index-interrupted", "A process reading transcripts ended early.", "Run it again to resume."
            )
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        while any(relay.is_alive() for relay in relays):
            with suppress(Empty):
                messages.get(timeout=0.001)


class _Backlog(Queue[bytes | None]):
    """A queue whose size is in bytes, as messages range from a few to over a million."""

    _bytes = 0

    def _qsize(self) -> int:
        return self._bytes + len(self.queue)

    def _put(self, item: bytes | None) -> None:
        self._bytes += len(item or b"")
        super()._put(item)

    def _get(self) -> bytes | None:
        item = super()._get()
        self._bytes -= len(item or b"")
        return item


def _relay(worker: "subprocess.Popen[bytes]", work: bytes, messages: _Backlog) -> None:
    assert worker.stdin and worker.stdout
    with suppress(OSError), worker.stdout as output:
        with worker.stdin:
            worker.stdin.write(work)
        while (size := int.from_bytes(output.read(8))) and len(message := output.read(size)) == size:
            messages.put(message)
    messages.put(None)
