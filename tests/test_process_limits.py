"""The limits as they are on macOS and Windows, where a thread watches them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.process_limits import OVER_MEMORY, OVER_TIME, patient_threads

WATCHED = """
import time, psutil
from referee import process_limits as limits
limits.ARE_WATCHED = True
def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""


@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("limits.limit_processor_time(time.process_time() + 0.1); work(60)", OVER_TIME),
        ("limits.limit_data(100 << 20); kept = b'x' * (120 << 20); work(60)", OVER_MEMORY),
        ("limits.limit_data(100 << 20); limits.limit_data(None); kept = b'x' * (120 << 20); work(0.1)", 0),
    ],
)
def test_a_process_is_ended_for_the_limit_that_it_passes(program, status):
    assert subprocess.run([sys.executable, "-c", WATCHED + program], check=False).returncode == status


def test_watching_does_not_use_up_the_time_of_an_idle_process():
    idle = """
limits._WATCH_SECONDS = 0
limits.limit_processor_time((began := time.process_time()) + 0.1)
while time.process_time() < began + 0.3: time.sleep(0.1)
"""
    assert subprocess.run([sys.executable, "-c", WATCHED + idle], check=False).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has this policy.")
def test_only_the_threads_that_are_started_inside_stay_patient():
    usual = os.sched_getscheduler(0)
    with ThreadPoolExecutor(1) as inside:
        with patient_threads():
            inside.submit(int).result()
        assert os.sched_getscheduler(0) == usual
        # A policy that the operator chose is left alone.
        assert inside.submit(os.sched_getscheduler, 0).result() == (
            os.SCHED_BATCH if usual == os.SCHED_OTHER else usual
        )
