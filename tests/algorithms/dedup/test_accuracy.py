import numpy as np
import pyarrow as pa
import pytest

from tests.support import customers as business
from tests.support import people as generated
from tests.support.dedup import GOALS, fit, labelled_set
from tests.support.fitting import labels, report
from tests.support.people import pair_f1
from tests.support.real_data import real_file


@pytest.mark.parametrize("name", GOALS)
def test_public_sets_keep_their_accuracy(name):
    alone, by_source = GOALS[name]
    table, truth = labelled_set(real_file(f"dedup/{name}"))
    assert pair_f1(truth, labels(fit(table))) >= alone
    if by_source:
        table, _ = labelled_set(real_file(f"dedup/{name}"), with_source=True)
        found = labels(fit(table, source_field="source"))
        assert pair_f1(truth, found) >= by_source
        assert len(set(zip(found, table["source"].to_pylist(), strict=True))) == len(table)


@pytest.mark.parametrize(
    ("make", "least"),
    [
        pytest.param(lambda: generated.people(1500), 0.99, id="people"),
        pytest.param(lambda: generated.people(12_000), 0.99, id="past the small layout"),
        pytest.param(lambda: generated.people(50), 0.97, id="fifty rows"),
        pytest.param(lambda: generated.people(0, sizes=[100] * 10), 0.98, id="entities of a hundred"),
        pytest.param(lambda: generated.people(0, sizes=[100, 100, *[1] * 900]), 0.97, id="some of a hundred"),
        pytest.param(lambda: generated.people(0, sizes=[2, 2, 2, *[1] * 1500]), 1, id="three pairs"),
        pytest.param(lambda: generated.sparse(1500), 0.92, id="thirty sparse columns"),
        pytest.param(lambda: generated.households(1500), 0.98, id="households"),
        pytest.param(lambda: generated.movers(1500), 0.95, id="movers"),
        pytest.param(lambda: business.customers(800), 0.97, id="customers"),
        pytest.param(lambda: business.orders(800), 0.96, id="columns that change"),
        pytest.param(lambda: business.branches(800), 0.98, id="branches"),
        pytest.param(lambda: business.products(800), 0.92, id="colours"),
        pytest.param(lambda: business.vintages(800), 0.98, id="vintages"),
    ],
)
def test_generated_tables(make, least):
    table, truth = make()
    assert pair_f1(truth, labels(fit(table))) >= least


@pytest.mark.parametrize(
    "make",
    [
        *(
            pytest.param(lambda n=n: generated.no_duplicates(n, n), id=f"{n} rows")
            for n in (1, 2, 5, 40, 2000)
        ),
        pytest.param(lambda: generated.sparse(1000, duplicates=False), id="sparse"),
        pytest.param(lambda: generated.households(1500, duplicates=False), id="households"),
        pytest.param(lambda: business.customers(800, duplicates=False), id="customers"),
        pytest.param(lambda: business.branches(800, duplicates=False), id="branches"),
        pytest.param(lambda: business.products(800, duplicates=False), id="colours"),
        pytest.param(lambda: business.vintages(800, duplicates=False), id="vintages"),
    ],
)
def test_no_duplicates_give_no_matches(make):
    table, _ = make()
    assert report(fit(table))["summary"]["clusters"] == len(table)


@pytest.mark.parametrize("name", ["febrl3.csv.gz", "fake_1000.csv", "restaurants.csv"])
def test_one_record_of_each_public_entity_gives_no_matches(name):
    table, truth = labelled_set(real_file(f"dedup/{name}"))
    table = table.take(np.unique(truth, return_index=True)[1])
    assert report(fit(table))["summary"]["clusters"] == len(table)


def test_row_keys_and_times_do_not_hide_duplicates():
    table, truth = generated.people(1500)
    table = table.append_column("key", pa.array([f"C{row:06}" for row in range(1500)]))
    table = table.append_column("seen", pa.array(np.random.default_rng(0).integers(10**9, 2 * 10**9, 1500)))
    assert pair_f1(truth, labels(fit(table))) >= 0.98


def test_merges_are_about_as_often_right_as_they_claim():
    table, truth = generated.noisy(6000)
    edges = fit(table).merges.edges
    claimed, right = 1 - edges.weights, truth[edges.a] == truth[edges.b]
    assert right[claimed > 0.99].mean() > 0.99
    # Under one half the claims are too modest, as the docs say.
    for low, high, modesty in ((0.05, 0.5, 0.25), (0.5, 0.99, 0.1)):
        band = (claimed > low) & (claimed <= high)
        assert band.sum() > 50
        assert -0.1 < right[band].mean() - claimed[band].mean() < modesty
