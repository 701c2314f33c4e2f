import os
import signal

import pytest

from referee.compiler.ir.verifier import verify
from referee.compiler.passes import pipeline


def pytest_configure():
    # Every game that a test compiles is verified after each pass.
    pipeline.after_each_pass = verify
    # The commands that tests start say what they would say to a user who has not silenced gRPC.
    os.environ.pop("GRPC_VERBOSITY", None)
    # They say it in English, whatever the system's language.
    os.environ["LANGUAGE"] = "en"
    # A run in the background inherits an ignored SIGINT, and would hand that on to the commands that tests interrupt.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _seat_files_stay_out_of_the_home_folder(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Turn the mark `slow_except` on a test into the mark `slow` on its cases."""
    cases = yield
    if isinstance(cases, list) and cases and (mark := cases[0].get_closest_marker("slow_except")):
        slow = [case for case in cases if not any(part in case.name.partition("[")[2] for part in mark.args)]
        assert len(slow) < len(cases), f"no case of {cases[0].originalname} has any of {mark.args} in its id"
        for case in slow:
            case.add_marker("slow")
    return cases


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    """CI installs everything, so a skip there means that an install step is missing."""
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
