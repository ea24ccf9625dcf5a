"""The calibration, against laws whose tails are known."""

import numpy as np
import pytest
from scipy import stats

from isopleth.algorithms.outliers.tail import Tails
from isopleth.algorithms.outliers.tail_model import OUTPUTS, RISES, Kind, shipped
from training.outliers.__main__ import main, relative_loss

LAWS = {
    "Gaussian": stats.norm(),
    "exponential": stats.expon(),
    "t3": stats.t(3),
    "log-normal": stats.lognorm(1),
}


def chances(tails, values):
    return np.exp(-tails.largest(np.array([values], float)))


@pytest.mark.parametrize("name", LAWS)
def test_p_is_near_the_true_chance_within_the_sample_and_beyond_it(name):
    law, true = LAWS[name], np.array([0.3, 0.01, 0.001, 0.0002])
    samples = law.rvs((40, 1, 2000), random_state=0)
    found = np.median([chances(Tails(sample, Kind.FIELD), law.isf(true)) for sample in samples], axis=0)
    assert (np.abs(np.log(found / true)) < np.log([1.1, 1.3, 2, 3])).all()


def test_p_falls_without_end_and_equal_values_share_their_last_rank():
    tails = Tails(np.repeat([0.0, 1, 2], [60, 30, 9])[None], Kind.REMOTENESS)
    assert chances(tails, [-5, 0, 1, 2]) == pytest.approx([0.99, 0.99, 0.39, 0.09])
    assert (np.diff(chances(tails, np.geomspace(2, 1e9, 200))) < 0).all()


def test_the_kernel_interpolates_each_value_on_its_own_side():
    rng = np.random.default_rng(0)
    sample, values = rng.lognormal(size=(3, 300)), rng.standard_t(1, (3, 500))
    sample[0, :40] = values[1, :50] = np.nan
    tails = Tails(sample, Kind.FIELD)
    plain = np.zeros_like(values)
    for row, column in zip(*np.isfinite(values).nonzero(), strict=True):
        value = values[row, column]
        side, value = (row + 3, -value) if value < tails._pivots[row] else (row, value)
        plain[row, column] = np.interp(value, tails._knots[side], tails._neg_log_p[side])
    expected = plain.max(axis=0), np.minimum(plain, np.log(300)).sum(axis=0)
    np.testing.assert_allclose(tails.largest_and_sum(values), expected)


@pytest.mark.parametrize(("far", "left_out"), [(1, 1), (50, 50), (100, 0)])
def test_a_far_group_is_left_out_unless_it_is_a_part_of_the_data(far, left_out):
    sample = np.random.default_rng(0).normal(size=(1, 1000))
    sample[0, :far] += 30
    assert Tails(sample, Kind.FIELD).left_out.tolist() == [left_out, 0]


def test_the_training_loss_has_the_gradient_of_its_divergence():
    rng = np.random.default_rng(0)
    outputs, targets = rng.normal(-2, 1, (5, OUTPUTS)), rng.random((5, RISES.shape[1]))

    def divergence(outputs):
        neg_log_p = (np.logaddexp(0, outputs) @ RISES)[:, :OUTPUTS]
        return (targets[:, :OUTPUTS] / 100 * np.exp(neg_log_p) - neg_log_p).sum()

    step = rng.normal(0, 1e-7, outputs.shape)
    expected = (relative_loss(outputs, targets / 100, floor=0) * step).sum()
    assert divergence(outputs + step) - divergence(outputs) == pytest.approx(expected, rel=1e-3)


def test_training_makes_arrays_like_those_that_are_shipped(tmp_path):
    main(["--batches=8", f"--output={tmp_path / 'model.npz'}"])
    trained = dict(np.load(tmp_path / "model.npz"))
    assert {name: each.shape for name, each in trained.items()} == {
        name: each.shape for name, each in shipped().items()
    }
    assert all(np.isfinite(each).all() for each in trained.values())
