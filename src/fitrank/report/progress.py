"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share of the search that is done."""
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield lambda share: None
        return

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Searching", total=1.0)

        def advance(share: float) -> None:
            doing = "Searching" if share < 0.9999 else "Fitting the chosen settings"
            bar.update(task, completed=min(share, 0.99), description=doing)

        yield advance
