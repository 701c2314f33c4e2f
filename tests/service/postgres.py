"""A real PostgreSQL for tests: the one that REFEREE_TEST_POSTGRES names, or else a throwaway cluster."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.service.guest import until


@contextmanager
def cluster():
    """Gives the URL of a database whose user may create others."""
    psycopg = pytest.importorskip("psycopg")
    if url := os.environ.get("REFEREE_TEST_POSTGRES"):
        yield url
        return
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    initdb = next((Path(program).resolve() for program in found if program), None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed, and REFEREE_TEST_POSTGRES is not set")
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
        connection.execute(sql)


@contextmanager
def new_database(admin):
    name = f"referee_test_{secrets.token_hex(6)}"
    administer(admin, f"CREATE DATABASE {name}")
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
