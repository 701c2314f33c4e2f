import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from referee.errors import UsageError
from referee.executor import Budget, Executor, WorkAbandoned

ROOT = Path(__file__).parent.parent
SMALL = Budget(cpu_seconds=1, memory_bytes=200 * 2**20)


def square_early_ones_slowly(number):
    time.sleep(0.05 if number < 2 else 0)
    return number * number


def refuse_three(number):
    if number == 3:
        raise UsageError("not three")
    return number


def misbehave(how):
    if how == "spin":
        while True:
            pass
    if how == "hoard":
        return len(bytearray(2**30))
    if how == "lose the MemoryError":
        raise SystemError("error return without exception set")
    if how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return how


def hoard_small_numbers(_):
    """CPython makes a number to unwind through a `with` that lies so far into its function."""
    padding = "    kept[0] = 0\n" * 100
    exec(
        f"def hoard(kept):\n{padding}    with suppress():\n        for n in range(2**24): kept[n] = n\n"
        "hoard([0] * 2**24)",
        {"suppress": contextlib.suppress},
    )


def kill_once(item):
    """Kill this worker, or the Dask worker above it, the first time that item 5 is run."""
    number, marker, victim = item
    if number == 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid() if victim == "self" else os.getppid(), signal.SIGKILL)
        time.sleep(600)
    return number


def hang_with_a_child(folder):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    for pid in (child.pid, os.getpid()):
        (Path(folder) / str(pid)).touch()
    child.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_results_come_in_order_whatever_the_number_of_workers(workers):
    with Executor(workers) as executor:
        assert list(executor.map(square_early_ones_slowly, range(60))) == [n * n for n in range(60)]


def test_only_a_few_items_are_taken_ahead():
    endless = itertools.count()
    with Executor(2) as executor:
        assert len(list(itertools.islice(executor.map(square_early_ones_slowly, endless), 50))) == 50
    assert next(endless) <= 50 + 16


def test_an_error_is_raised_in_its_place_in_the_order():
    seen = []
    with Executor(2) as executor, pytest.raises(UsageError, match="not three"):
        seen.extend(executor.map(refuse_three, range(9)))
    assert seen == [0, 1, 2]


def test_the_item_of_a_killed_worker_is_run_again(tmp_path):
    with Executor(2) as executor:
        assert list(executor.map(kill_once, [(n, tmp_path / "killed", "self") for n in range(12)])) == list(range(12))
    assert (tmp_path / "killed").exists()


@pytest.mark.slow
def test_an_item_over_its_budget_is_lost_alone():
    with Executor(2, budget=SMALL) as executor:
        results = list(executor.map(misbehave, ["spin", "fine", "hoard", "die", "fine"], lost=lambda _, why: why))
    assert results == [
        "it used more than 1 s of CPU time",
        "fine",
        "it needed more than 200 MiB of memory",
        "its worker died 3 times, last with status -9",
        "fine",
    ]


def test_a_memory_error_that_python_loses_still_counts_against_the_budget():
    with Executor(1, budget=SMALL) as executor, pytest.raises(WorkAbandoned, match="200 MiB"):
        list(executor.map(misbehave, ["lose the MemoryError"]))


def test_an_item_that_would_leave_python_no_memory_to_unwind_with_is_stopped_in_time():
    with Executor(1, budget=Budget(10, SMALL.memory_bytes)) as executor, pytest.raises(WorkAbandoned, match="200 MiB"):
        list(executor.map(hoard_small_numbers, [0]))


def test_a_lost_item_is_an_error_unless_the_caller_stands_in_for_it():
    with Executor(1, budget=SMALL) as executor, pytest.raises(WorkAbandoned, match="200 MiB"):
        list(executor.map(misbehave, ["hoard"]))


def stop_a_hanging_run(folder, stop, scheduler=None, workers=2):
    script = f"""
from referee.executor import Executor
from tests.test_executor import hang_with_a_child
try:
    with Executor(2, {scheduler!r}) as executor:
        list(executor.map(hang_with_a_child, [{str(folder)!r}] * 9))
except KeyboardInterrupt:
    print("stopped")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as parent:
        try:
            wait_until(lambda: len(list(folder.iterdir())) >= 2 * workers)
            parent.send_signal(stop)
            output = parent.communicate(timeout=120)
        finally:
            parent.kill()
    wait_until(lambda: all(is_gone(int(file.name)) for file in folder.iterdir()))
    return output


@pytest.mark.slow
def test_ctrl_c_stops_at_once_and_leaves_no_process(tmp_path):
    assert stop_a_hanging_run(tmp_path, signal.SIGINT) == ("stopped\n", "")


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    assert stop_a_hanging_run(tmp_path, signal.SIGKILL) == ("", "")


@contextlib.contextmanager
def dask_cluster(folder):
    """A scheduler and two workers on loopback. With no nanny, a killed worker stays dead."""
    distributed = pytest.importorskip("distributed")
    with contextlib.ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(folder / "scheduler.json")]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)) for _ in range(2)]
        wait_until(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text())
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results_and_survives_a_killed_worker(tmp_path):
    with dask_cluster(tmp_path) as (address, workers):
        with Executor(scheduler=address, budget=SMALL) as executor:
            results = list(executor.map(misbehave, ["hoard", "fine"], lost=lambda _, why: why))
        assert results == ["it needed more than 200 MiB of memory", "fine"]

        (tmp_path / "pids").mkdir()
        assert stop_a_hanging_run(tmp_path / "pids", signal.SIGINT, address, workers=1)[0] == "stopped\n"

        with Executor(scheduler=address) as executor:
            items = [(n, tmp_path / "killed", "dask") for n in range(40)]
            assert list(executor.map(kill_once, items)) == list(range(40))
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
        [survivor] = [psutil.Process(worker.pid) for worker in workers if worker.poll() is None]
        wait_until(lambda: all(is_gone(child.pid) for child in survivor.children()))


def test_a_scheduler_address_that_makes_no_sense_is_a_usage_error():
    pytest.importorskip("distributed")
    with Executor(scheduler="nonsense://") as executor, pytest.raises(UsageError, match="cannot reach a Dask"):
        list(executor.map(abs, [1]))
