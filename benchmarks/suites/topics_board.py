"""Topics of every public corpus by meaning. It needs the default sentence model."""

from collections.abc import Iterator

from evoc import EVoC

from benchmarks.boards.clusters import Peer, board
from benchmarks.harness import Row
from benchmarks.point_sets import embedded


def run() -> Iterator[Row]:
    peer = Peer("EVoC", lambda records: EVoC(random_state=0).fit_predict(embedded(records["text"].tolist())))
    return board("wide/text", [{"fields": ["text"], "metric": "semantic"}], peer, goal=0.62)
