"""The progress bar of a long command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(title: str) -> Iterator[Callable[..., None]]:
    """Shown on a terminal. Call what it yields with the share done and a new title, if any."""
    if not sys.stderr.isatty():
        yield lambda share=None, title=None: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda share=None, title=None: bar.update(
            task, total=None if share is None else 1, completed=share, description=title
        )
