"""Gradient descent on the log loss."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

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
# The weight of a rehearsed table against a new one. It stands for the many more that were learned before.
REHEARSAL = 10


def fit(
    examples: Sequence[Example],
    start: fitted_prior.Weights,
    steps: int,
    rate: float,
    random: np.random.Generator,
    rehearsed: Sequence[Example] = (),
) -> fitted_prior.Weights:
    """On the `rehearsed` tables, the weights are held to the answers that they give at the `start`."""
    torch.set_num_threads(1)
    torch.manual_seed(int(random.integers(2**32)))
    torch.set_flush_denormal(True)
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    decay = 0 if rehearsed else WEIGHT_DECAY
    optimiser = torch.optim.AdamW(weights.values(), rate, (0.9, 0.99), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.05, cycle_momentum=False
    )
    batches, rehearsals = _batches(examples, random), _batches(rehearsed, random)
    teacher = {name: torch.tensor(array) for name, array in start.items()}
    mean = {name: tensor.clone() for name, tensor in teacher.items()}
    for step in range(steps):
        optimiser.zero_grad()
        for tables in islice(batches, BATCHES):
            found = _log_odds(weights, tables, DROPOUT)
            _loss(found, [tables.labels] * len(found), tables).backward()
        for tables in islice(rehearsals, BATCHES if rehearsed else 0):
            targets = [each.sigmoid() for each in _log_odds(teacher, tables)]
            (REHEARSAL * _loss(_log_odds(weights, tables), targets, tables)).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), MAX_GRADIENT, foreach=True)
        optimiser.step()
        schedule.step()
        for name, tensor in weights.items() if step % 10 == 0 else ():
            mean[name].lerp_(tensor.detach(), 10 / (AVERAGED_SHARE * steps))
    torch.set_flush_denormal(False)
    return {name: tensor.numpy() for name, tensor in mean.items()}


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Example]:
    """Tables with equally many fields, stacked as tensors, with noise in their estimates."""
    by_width = defaultdict(list)
    for each in examples:
        by_width[each.levels.shape[1]].append(each)
    while True:
        for place in random.integers(len(examples), size=BATCHES):
            alike = by_width[examples[place].levels.shape[1]]
            batch = [alike[at] for at in random.integers(len(alike), size=min(TABLES, len(alike)))]
            rounds = random.choice(len(ROUND_SHARES), len(batch), p=ROUND_SHARES)
            pieces = map(_piece, batch, rounds, random.integers(STRIDE, size=len(batch)))
            stacked = Example(*map(np.stack, zip(*pieces, strict=True)))
            tables = Example(*(torch.from_numpy(array).float() for array in stacked))
            table, by_field = (
                each + NOISE * torch.from_numpy(random.standard_normal(each.shape, np.float32))
                for each in (tables.table, tables.by_field)
            )
            yield tables._replace(table=table, by_field=by_field, levels=stacked.levels)


def _log_odds(weights: fitted_prior.Weights, tables: Example, dropped: float = 0) -> Sequence[torch.Tensor]:
    context = fitted_prior.context(
        weights,
        tables.table,
        tables.by_field,
        tables.by_level,
        lambda values: dropout(values.relu(), dropped),
    )
    return layers.weigh(weights, context, tables.whole, tables.fields, tables.levels, tables.neighbourhoods)


def _loss(found: Sequence[torch.Tensor], targets: Sequence[torch.Tensor], tables: Example) -> torch.Tensor:
    total = sum(
        share * binary_cross_entropy_with_logits(each, target, tables.weights, reduction="sum")
        for share, each, target in zip(LOSS_SHARES, found, targets, strict=True)
    )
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
