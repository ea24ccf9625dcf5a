"""Keeps scikit-learn to one thread: its sums depend on the thread count, and OpenMP hangs after a fork."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@cache
def _controller() -> Any:
    import sklearn.cluster  # noqa: F401  (loads the libraries that are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    with _controller().limit(limits=1), warnings.catch_warnings():
        # They advise on settings that our callers do not have.
        warnings.simplefilter("ignore", UserWarning)
        yield
