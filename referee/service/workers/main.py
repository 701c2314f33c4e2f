"""A worker process: it reads jobs from stdin and replies on stdout, under limits on memory and processor time.

It holds no key and opens no database. It ends when its stdin does, so it never outlives the server for long.
"""

import gc
import os
import pickle
import signal
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from referee import process_limits
from referee.service.failures import Bug, ServiceError, trace_of
from referee.service.workers.jobs import Job
from referee.service.workers.results import packed_reply
from referee.service.workers.state import WorkerState

LENGTH = struct.Struct(">I")
# The exit status when memory ran out before the limit was reached.
SYSTEM_OUT_OF_MEMORY = 5


def framed(data: bytes) -> bytes:
    return LENGTH.pack(len(data)) + data


def _jobs() -> Iterator[tuple[Job[object], bool]]:
    """Each job, and whether it is trusted. A message holds a list of them."""
    read = sys.stdin.buffer.read
    while len(head := read(LENGTH.size)) == LENGTH.size:
        yield from pickle.loads(read(LENGTH.unpack(head)[0]))


def _system_has_room(size: int) -> bool:
    """Whether only this process's own limit keeps it from so much more memory."""
    process_limits.limit_address_space(None)
    return process_limits.has_room(size)


def collect_garbage_rarely() -> None:
    """A move makes thousands of short-lived containers and no cycles, so looking for cycles often is wasted work."""
    gc.freeze()
    gc.set_threshold(20_000)


def main(megabytes: int, seconds: int) -> None:
    # Ctrl-C and a service manager signal the whole group. The server decides when its workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    process_limits.forbid_core_dumps()
    process_limits.lower_priority()
    collect_garbage_rarely()
    state = WorkerState()
    replies = sys.stdout.buffer
    memory, in_force = megabytes << 20, None
    for job, trusted in _jobs():
        deadline = time.process_time() + seconds
        # The system's limit is on the life of the process, in whole seconds, so it is moved on for each job.
        limits = (None, 2 * memory) if trusted else (int(deadline) + 1, memory)
        if limits != in_force:
            in_force = limits
            process_limits.limit_processor_time(limits[0])
            process_limits.limit_address_space(limits[1])
        try:
            reply = framed(packed_reply(job.run(state)))
        except ServiceError as error:
            reply = framed(packed_reply(None, error))
        except Exception as error:
            if process_limits.is_out_of_memory(error):
                os._exit(process_limits.OVER_MEMORY if _system_has_room(memory) else SYSTEM_OUT_OF_MEMORY)
            reply = framed(packed_reply(None, Bug(*trace_of(error))))
        if not trusted and time.process_time() > deadline:
            os._exit(process_limits.OVER_TIME)
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # The server has died.
        main(int(sys.argv[1]), int(sys.argv[2]))
    os._exit(0)
