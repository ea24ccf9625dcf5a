"""A progress bar for people, which pipes and logs never see."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


@contextmanager
def progress_bar(label: str, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done, from 0 to 1. The bar never goes back."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    # The light client does without rich.
    if not (shown and is_watched and find_spec("rich")):
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=max(share, bar.tasks[0].completed))
