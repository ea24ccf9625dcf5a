"""What every metric in the registry promises."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.registry import all_metrics
from isopleth.algorithms.neighbors.pairs import paired
from isopleth.algorithms.neighbors.space import Space
from tests.support.distances import PROGRESS, all_pairs, learn, same_bits, term
from tests.support.metrics import references, text_references

CASES = references.CASES + text_references.CASES
ROWS = 150
each_case = pytest.mark.parametrize(
    "case", range(len(CASES)), ids=[f"{case.metric}-{number}" for number, case in enumerate(CASES)]
)


@cache
def fitted(case):
    records = CASES[case].sample(np.random.default_rng(case), ROWS)
    distance, points = learn(
        records, [term(CASES[case].metric, *records.column_names, **CASES[case].options)]
    )
    return records, distance, points, all_pairs(points)


def test_every_metric_has_a_reference():
    assert {case.metric for case in CASES} == set(all_metrics())


@each_case
def test_equals_the_reference(case):
    records, _, _, found = fitted(case)
    rows = records.to_pylist()
    reference = CASES[case].reference(rows)
    a, b = np.random.default_rng(0).integers(ROWS, size=(2, 200))
    b[:20] = np.argsort(found[a[:20]], axis=1)[:, 1]
    expected = [reference(rows[i], rows[j]) for i, j in zip(a, b, strict=True)]
    expected = np.array([np.inf if value is None else value for value in expected])
    assert np.isfinite(expected).mean() > 0.3
    np.testing.assert_allclose(found[a, b], expected, rtol=1e-7, atol=1e-8)


@each_case
def test_is_symmetric_to_the_bit_and_zero_for_a_copy(case):
    _, _, points, found = fitted(case)
    np.testing.assert_array_equal(found, found.T)
    np.testing.assert_array_equal(found.diagonal(), np.where(points.known_share() > 0, 0, np.inf))


@each_case
def test_honours_a_cutoff_that_pairs_lie_exactly_at(case):
    _, _, points, found = fitted(case)
    a, b = np.indices(found.shape, np.int32).reshape(2, -1)
    space = Space(points, PROGRESS)
    among = found[np.ix_(space.row_of_point, space.row_of_point)]
    for cutoff in np.quantile(found[np.isfinite(found)], [0, 0.02, 0.1, 0.6], method="lower"):
        kept = np.where(found <= cutoff, found, np.inf)
        np.testing.assert_array_equal(paired(points.take(a), points.take(b), cutoff), kept.reshape(-1))
        edges = space.within(cutoff, PROGRESS)
        assert sorted(zip(edges.a, edges.b, strict=True)) == list(map(tuple, np.argwhere(among <= cutoff)))


@each_case
def test_coordinates_bound_the_distance_from_below(case):
    _, _, points, found = fitted(case)
    parts = [replace(part, payload=(), comparer=None) for part in points.parts if part.coordinates.shape[1]]
    if parts:
        assert (all_pairs(Points(tuple(parts))) <= found).all()
    for part in points.parts:
        assert (np.isnan(part.coordinates) == ~part.present[:, None]).all()


@each_case
def test_gives_the_same_tree_indexed_as_by_brute_force(case):
    _, _, points, found = fitted(case)
    space = Space(points, PROGRESS)
    neighbours = space.nearest(4, PROGRESS)
    among = found[np.ix_(space.row_of_point, space.row_of_point)]
    cores = np.sort(among.repeat(space.counts, axis=1))[:, 3]
    np.testing.assert_array_equal(neighbours.core_distances, cores)
    reach = np.maximum(among, np.maximum.outer(cores, cores))
    forest = space.spanning_forest(neighbours, PROGRESS)
    np.testing.assert_array_equal(forest.weights, reach[forest.a, forest.b])
    merges = linkage(squareform(np.nan_to_num(reach), checks=False), "single")[:, 2]
    np.testing.assert_array_equal(np.sort(forest.weights), merges[merges < np.finfo(float).max])


@each_case
def test_row_order_changes_no_bit_and_the_terms_can_be_sent_again(case):
    records, distance, _, _ = fitted(case)
    scaled, order = [distance.terms[0] | {"scale": "auto"}], np.random.default_rng(1).permutation(ROWS)
    distance, points = learn(records, scaled)
    assert same_bits(learn(records.take(order), scaled)[1], points.take(order))
    assert same_bits(learn(records, json.loads(json.dumps(distance.terms)))[1], points)


@each_case
def test_a_record_alone_is_encoded_as_at_the_fit(case):
    records, distance, points, _ = fitted(case)
    restored = Distance.restore(distance.state())
    for rows in [np.arange(0), *np.arange(12)[:, None]]:
        alone = records.slice(rows[0], 1) if len(rows) else records.slice(0, 0)
        assert same_bits(restored.encode(alone), points.take(rows))
