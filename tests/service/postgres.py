"""A real PostgreSQL for tests: the one that REFEREE_TEST_POSTGRES names, or else a throwaway cluster."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.service.guest import until


@contextmanager
def cluster():
    """Gives the URL of a database whose user may create others."""
    pytest.importorskip("psycopg")
    given = os.environ.get("REFEREE_TEST_POSTGRES")
    with nullcontext(given) if given else throwaway_cluster() as url:
        yield url


@contextmanager
def throwaway_cluster():
    psycopg = pytest.importorskip("psycopg")
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    initdb = next((Path(program).resolve() for program in found if program), None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="referee-pg-") as folder:
        how = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            how["user"] = "nobody"
        make = [initdb, "-D", "data", "-U", "referee", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(make, check=True, **how)
        url = f"postgresql:///postgres?host={folder}&user=referee"

        def is_up():
            try:
                psycopg.connect(url).close()
            except psycopg.OperationalError:
                return False
            return True

        with subprocess.Popen([initdb.with_name("postgres"), "-D", "data", "-k", folder, "-h", ""], **how) as server:
            try:
                until(is_up)
                yield url
            finally:
                server.send_signal(signal.SIGINT)


def administer(url, sql):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(admin, settings=""):
    name = f"referee_test_{secrets.token_hex(6)}"
    administer(admin, f"CREATE DATABASE {name} {settings}")
    try:
        parts = urlsplit(admin)
        yield f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}"
    finally:
        administer(admin, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def out_of_reach(admin, url):
    """Close the database's connections, and refuse new ones for a while."""
    name = urlsplit(url).path[1:]
    administer(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    administer(admin, f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'")
    try:
        yield
    finally:
        administer(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@contextmanager
def standby_away(admin):
    """Have commits wait for a standby that is not there. It begins once some commit does so."""
    administer(admin, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    administer(admin, "SELECT pg_reload_conf()")
    try:
        until(lambda: administer(admin, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        yield
    finally:
        administer(admin, "ALTER SYSTEM RESET synchronous_standby_names")
        administer(admin, "SELECT pg_reload_conf()")


@contextmanager
def cutting_waits_short(admin, function):
    """Do to every commit that waits for a standby what an impatient administrator would."""
    done = threading.Event()

    def cut():
        while not done.wait(0.05):
            administer(admin, f"SELECT {function}(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")

    thread = threading.Thread(target=cut)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
