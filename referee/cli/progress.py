"""What long commands share: the choice of workers, and a progress bar."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from referee.cli.arguments import whole_number
from referee.executor import Budget, Executor


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=whole_number(1, 512), metavar="N", help="local processes to use (default: one for each core)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def executor_of(args: argparse.Namespace, budget: Budget | None = None) -> Executor:
    return Executor(args.workers, args.scheduler, budget)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Give `advance(count)`. The bar is drawn on standard error if that is a terminal, and is gone at the end."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # Lines printed meanwhile go above the bar, but only if they were bound for the same terminal.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)
