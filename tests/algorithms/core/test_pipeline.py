from itertools import count, islice

import pytest

from isopleth.algorithms.core.pipeline import AHEAD_PER_THREAD, pipelined


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_come_in_order_and_few_items_are_read_ahead(threads):
    items = count()
    assert list(islice(pipelined(str, items, threads), 300)) == list(map(str, range(300)))
    assert next(items) <= 301 + AHEAD_PER_THREAD * threads


@pytest.mark.parametrize("size", [1, 50])
def test_a_failure_reaches_the_caller(size):
    with pytest.raises(ZeroDivisionError):
        list(pipelined(lambda number: 1 / (number - size // 2), range(size), 3))
