"""Keeps libraries to one thread: their sums depend on the thread count, and OpenMP hangs after a fork."""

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


@cache
def _blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small matrix products, between which BLAS's threads would spin against other work."""
    with _blas_controller().limit(limits=1):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits both BLAS and OpenMP, for a call to scikit-learn, SciPy or UMAP."""
    with _controller().limit(limits=1), warnings.catch_warnings():
        # These libraries warn about settings that our callers cannot change.
        warnings.simplefilter("ignore", UserWarning)
        yield
