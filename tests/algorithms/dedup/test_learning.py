"""Review, learning from decisions, and evaluation."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import ndtr
from sklearn.metrics import precision_recall_fscore_support

from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.dedup import correction, estimates, table
from isopleth.algorithms.dedup.correction import Answers, expectation_propagation
from isopleth.algorithms.dedup.labelled_pairs import LabelledPairs
from isopleth.algorithms.dedup.links import Decisions
from tests.support.dedup import fit, labelled_set, with_branches
from tests.support.fitting import labels, restored
from tests.support.partitions import partition
from tests.support.people import noisy, pair_f1, people
from tests.support.real_data import real_file


def view_of(model):
    return model.view(pa.array(np.arange(len(model.records))))


def questions(model, count=10):
    with view_of(model) as view:
        return view.review(slice(0, count), SERIAL)[0]


def answered(pairs, truth):
    return [{"a": a, "b": b, "same": truth[a] == truth[b]} for a, b in pairs]


def taught(records, truth, rounds, wrong=(), **params):
    model, decisions = fit(records, **params), []
    for _ in range(rounds):
        decisions += answered([(each["a"], each["b"]) for each in questions(model)], truth)
        told = [each | {"same": each["same"] != (at in wrong)} for at, each in enumerate(decisions)]
        model = fit(records, decisions=told, **params)
    return model


@pytest.mark.parametrize("seed", range(3))
def test_expectation_propagation_is_near_the_exact_posterior_mean(seed):
    random = np.random.default_rng(seed)
    features, log_odds = random.normal(size=(25, 2)), random.normal(size=25)
    same = log_odds + features @ random.normal(size=2) + random.logistic(size=25) > 0
    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 201)] * 2), axis=-1).reshape(-1, 2)
    margins = np.where(same, 1, -1) * (log_odds + grid @ features.T) / np.sqrt(correction.LOGISTIC_VARIANCE)
    likelihoods = correction.WRONG_ANSWERS + (1 - 2 * correction.WRONG_ANSWERS) * ndtr(margins)
    posterior = likelihoods.prod(axis=1) * np.exp(-(grid**2).sum(axis=1) / 2)
    found = expectation_propagation(Answers(features, log_odds, same, np.ones(25)))[0]
    np.testing.assert_allclose(found, posterior @ grid / posterior.sum(), atol=0.1)


@pytest.mark.parametrize("surveyed", [table.MAX_SURVEYED, 300])
def test_answers_put_right_the_pairs_that_were_not_asked_about(monkeypatch, surveyed):
    monkeypatch.setattr(table, "MAX_SURVEYED", surveyed)
    records, truth = with_branches(500)
    assert pair_f1(truth, labels(fit(records))) < 0.7
    assert pair_f1(truth, labels(model := taught(records, truth, 3))) > 0.93
    assert questions(restored(model)) == questions(model)
    assert all(each["learned"] for each in questions(model))


def test_a_few_wrong_answers_cost_little():
    records, truth = with_branches(500)
    assert pair_f1(truth, labels(taught(records, truth, 5, wrong={3, 17, 41}))) > 0.9


def wrong_merges(model, truth):
    edges = model.merges.edges
    pairs = np.column_stack([edges.a, edges.b])[(edges.weights <= 0.5) & (truth[edges.a] != truth[edges.b])]
    return np.random.default_rng(0).permutation(pairs).tolist()


def test_reports_of_one_kind_of_wrong_merge_part_the_others_and_no_more():
    records, truth = with_branches(500, share=0.1)
    before = fit(records)
    after = fit(records, decisions=answered(wrong_merges(before, truth)[:12], truth))
    assert len(wrong_merges(after, truth)) < (len(wrong_merges(before, truth)) - 12) / 2
    assert pair_f1(truth, labels(after)) > max(pair_f1(truth, labels(before)), 0.93)


@pytest.mark.parametrize("name", ["dedup/abt_buy.csv.gz", "wide/dedup/census.csv"])
def test_public_sets_gain_from_review_and_lose_nothing_to_reports(name):
    records, truth = labelled_set(real_file(name))
    start = pair_f1(truth, labels(before := fit(records)))
    assert pair_f1(truth, labels(taught(records, truth, 3))) > start + 0.02
    reported = answered(wrong_merges(before, truth)[:20], truth)
    assert pair_f1(truth, labels(fit(records, decisions=reported))) > start


def test_the_order_of_rows_and_decisions_changes_nothing():
    records, truth = noisy(500)
    model, order = taught(records, truth, 2), np.random.default_rng(0).permutation(500)
    places = order.argsort().tolist()
    moved = [each | {"a": places[each["b"]], "b": places[each["a"]]} for each in model.params.decisions[::-1]]
    again = fit(records.take(order), threads=2, decisions=moved)
    assert partition(labels(again)[places]) == partition(labels(model))


def test_review_asks_until_nothing_is_open_and_never_what_is_settled():
    records, truth = people(12, sizes=[3, 2, 2, 1, 1, 3])
    model, decisions = fit(records), []
    while asked := questions(model, 1):
        new = answered([(asked[0]["a"], asked[0]["b"])], truth)
        assert not any({each["a"], each["b"]} == {new[0]["a"], new[0]["b"]} for each in decisions)
        model = fit(records, decisions=(decisions := decisions + new))
    # One answer for each merge, and at most one for each two entities.
    assert 6 <= len(decisions) <= 6 + 15
    assert partition(labels(model)) == partition(truth)


def test_review_leaves_out_what_rules_settle():
    model = fit(noisy(500)[0], match_on=[["surname", "city"]], must_agree=["born"])
    pairs = questions(model, 200)
    assert len(pairs) >= 10
    for pair in pairs:
        by_field = {each["field"]: each["agreement"] for each in pair["fields"]}
        assert by_field["born"] in ("same", "blank")
        assert (by_field["surname"], by_field["city"]) != ("same", "same")


def test_an_evaluation_agrees_with_the_labels_at_each_threshold():
    records, truth = noisy(500)
    model, order = fit(records), np.argsort(truth, kind="stable")
    edges = model.merges.edges
    pairs = np.concatenate([np.column_stack([order[1:], order[:-1]]), np.column_stack([edges.a, edges.b])])
    pairs = np.unique(np.sort(pairs), axis=0)
    with view_of(model) as view:
        found = view.evaluate(LabelledPairs.parse(answered([*pairs, pairs[0][::-1]], truth)), SERIAL)
    (a, b), same = pairs.T, np.equal(*truth[pairs.T])
    assert (found["pairs"], found["decided"]) == (len(pairs), 0)
    for scores in [*found["thresholds"], found]:
        cut = labels(model, threshold=scores["threshold"])
        expected = precision_recall_fscore_support(same, cut[a] == cut[b], average="binary")[:3]
        assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    wrong = {(each["a"], each["b"]) for each in found["mistakes"]}
    assert wrong == set(map(tuple, pairs[same != (cut[a] == cut[b])].tolist())) != set()
    assert all(each["same"] == (each["probability"] < 0.5) for each in found["mistakes"])


def test_review_learns_again_only_when_the_decisions_have_changed(monkeypatch):
    records, truth = with_branches(100)
    model, fits = taught(records, truth, 1), []
    fit_posterior = correction.expectation_propagation
    monkeypatch.setattr(
        correction, "expectation_propagation", lambda answers: fits.append(1) or fit_posterior(answers)
    )
    asked = questions(model)
    assert not fits
    model.table.decisions = Decisions(model.decisions.together[1:], model.decisions.apart[1:])
    assert questions(model) != asked
    assert fits


def test_estimates_keep_the_prior_that_their_correction_was_learned_with():
    learned = taught(*noisy(60), 1).estimates
    stored = estimates.state(learned)
    assert estimates.restore(stored).refined == learned.refined > 0
    del stored["estimates"]["refined"]  # as 0.2.0 stored them
    assert estimates.restore(stored).refined == 0
