"""Gradient descent on the log loss."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from isopleth.algorithms.dedup import fitted_prior
from training.dedup import layers
from training.dedup.examples import PAIRS, Example

WEIGHT_DECAY, MAX_GRADIENT = 0.06, 0.5
BATCHES, TABLES, STRIDE = 2, 40, 8  # a step takes two batches of tables, and one pair in eight of each
# How often each round of estimation is trained. The first decides where the others lead.
ROUND_SHARES = (0.25, 0.2, 0.2, 0.35)
# Of the three log-odds that `layers.weigh` gives. The first two keep each field's evidence meaningful.
LOSS_SHARES = (0.15, 0.35, 1.0)
# Added to the estimates, since those of real tables are never quite like any generated one's.
NOISE = 0.05
# Of the layers that see each table only once, and would otherwise learn the tables by heart.
DROPOUT = 0.15
# The result is a moving average over about this share of the steps. It varies less than the last step.
AVERAGED_SHARE = 0.1


def fit(
    examples: Sequence[Example],
    start: fitted_prior.Weights,
    steps: int,
    rate: float,
    random: np.random.Generator,
) -> fitted_prior.Weights:
    torch.set_num_threads(1)
    torch.manual_seed(int(random.integers(2**32)))
    torch.set_flush_denormal(True)
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), rate, (0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.05, cycle_momentum=False
    )
    # The tables of a batch have equally many fields.
    by_width = defaultdict(list)
    for each in examples:
        by_width[each.levels.shape[1]].append(each)
    mean = {name: tensor.detach().clone() for name, tensor in weights.items()}
    for step in range(steps):
        optimiser.zero_grad()
        for place in random.integers(len(examples), size=BATCHES):
            alike = by_width[examples[place].levels.shape[1]]
            batch = [alike[at] for at in random.integers(len(alike), size=min(TABLES, len(alike)))]
            _loss(weights, batch, random).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), MAX_GRADIENT, foreach=True)
        optimiser.step()
        schedule.step()
        for name, tensor in weights.items() if step % 10 == 0 else ():
            mean[name].lerp_(tensor.detach(), 10 / (AVERAGED_SHARE * steps))
    torch.set_flush_denormal(False)
    return {name: tensor.numpy() for name, tensor in mean.items()}


def _loss(
    weights: fitted_prior.Weights, batch: Sequence[Example], random: np.random.Generator
) -> torch.Tensor:
    rounds = random.choice(len(ROUND_SHARES), len(batch), p=ROUND_SHARES)
    pieces = map(_piece, batch, rounds, random.integers(STRIDE, size=len(batch)))
    stacked = Example(*map(np.stack, zip(*pieces, strict=True)))
    tables = Example(*(torch.from_numpy(array).float() for array in stacked))
    table, by_field = (
        each + NOISE * torch.from_numpy(random.standard_normal(each.shape, np.float32))
        for each in (tables.table, tables.by_field)
    )
    context = fitted_prior.context(
        weights, table, by_field, tables.by_level, lambda values: dropout(values.relu(), DROPOUT)
    )
    found = layers.weigh(weights, context, tables.whole, tables.fields, stacked.levels, tables.neighbourhoods)
    losses = (
        binary_cross_entropy_with_logits(each, tables.labels, tables.weights, reduction="sum")
        for each in found
    )
    total = sum(share * loss for share, loss in zip(LOSS_SHARES, losses, strict=True))
    return total / (BATCHES * TABLES * PAIRS // STRIDE)


def _piece(table: Example, round_: int, offset: int) -> Example:
    """Some pairs of a table, in one round."""
    pairs = slice(offset, None, STRIDE)
    by_pair = (
        table.labels,
        table.weights,
        table.whole,
        table.fields,
        table.levels,
        table.neighbourhoods[round_],
    )
    return Example(
        *(each[pairs] for each in by_pair),
        table.table[round_],
        table.by_field[round_],
        table.by_level[round_],
    )
