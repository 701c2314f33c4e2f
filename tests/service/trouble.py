"""Trouble that a server under test is put in from outside."""

import threading
from contextlib import contextmanager, suppress

import psutil

HAS_PRLIMIT = hasattr(psutil.Process, "rlimit")


def workers_of(server):
    return psutil.Process(server.pid).children()


def kill_workers(server):
    for worker in workers_of(server):
        with suppress(psutil.NoSuchProcess):
            worker.kill()


@contextmanager
def workers_keep_dying(server):
    done = threading.Event()

    def reap():
        while not done.wait(0.01):
            kill_workers(server)

    kill_workers(server)
    reaper = threading.Thread(target=reap)
    reaper.start()
    try:
        yield
    finally:
        done.set()
        reaper.join()


@contextmanager
def no_descriptors(server):
    process = psutil.Process(server.pid)
    room = process.rlimit(psutil.RLIMIT_NOFILE)
    process.rlimit(psutil.RLIMIT_NOFILE, (3, room[1]))
    kill_workers(server)
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_NOFILE, room)


def newest_worker(server):
    return max(workers_of(server), key=lambda process: process.create_time())
