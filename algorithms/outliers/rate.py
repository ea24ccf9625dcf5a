"""The options that several kinds of check share."""

from typing import Any, Literal

from isopleth.algorithms.core.options import option
from isopleth.algorithms.outliers.priors import DEFAULT_RATE

Direction = Literal["both", "up", "down"]
DIRECTION_DOC = "Which deviations count: those above what is expected, those below, or both."
SIGNS = {"both": 0, "up": 1, "down": -1}


def rate_option() -> Any:
    return option(
        "The chance that a healthy record is called an outlier.", DEFAULT_RATE, above=0, maximum=0.5
    )
