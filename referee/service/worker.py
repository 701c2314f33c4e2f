"""A worker process: a dealer that answers calls from stdin on stdout, under limits on memory and processor time.

It holds no key and opens no database. It ends when its stdin does, so it never outlives the server for long.
"""

import gc
import os
import pickle
import signal
import struct
import sys
import time
from contextlib import suppress
from typing import Any

from referee.service.dealer import Dealer
from referee.service.statuses import Bug, ServiceError, trace_of

LENGTH = struct.Struct(">I")
OUT_OF_MEMORY = 3


def framed(message: Any) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _limit(name: str, most: int) -> None:
    """Set a soft limit, where the system has it."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        which = getattr(resource, name)
        resource.setrlimit(which, (most, resource.getrlimit(which)[1]))


def calm_the_collector() -> None:
    """A move makes thousands of short-lived containers and no cycles, so looking for cycles often is wasted work."""
    gc.freeze()
    gc.set_threshold(20_000)


def main(megabytes: int, seconds: int) -> None:
    # Ctrl-C and a service manager signal the whole group. The server decides when its workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _limit("RLIMIT_AS", megabytes << 20)
    _limit("RLIMIT_CORE", 0)
    if hasattr(os, "nice"):
        os.nice(5)
    calm_the_collector()
    dealer = Dealer()
    calls, answers = sys.stdin.buffer, sys.stdout.buffer
    allowed = 0
    while len(head := calls.read(LENGTH.size)) == LENGTH.size:
        method, arguments = pickle.loads(calls.read(LENGTH.unpack(head)[0]))
        # The system's limit is on the life of the process, so it is moved on for each job. Past it comes SIGXCPU.
        if allowed != (allowed := int(time.process_time()) + 1 + seconds):
            _limit("RLIMIT_CPU", allowed)
        try:
            answer = framed((getattr(dealer, method)(*arguments), None))
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        except ServiceError as error:
            answer = framed((None, error))
        except Exception as error:
            answer = framed((None, Bug(*trace_of(error))))
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # The server has died.
        main(int(sys.argv[1]), int(sys.argv[2]))
    os._exit(0)
