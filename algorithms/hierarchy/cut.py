"""A cut: the question that a caller asks of a stored tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option

Kind = Literal["auto", "eom", "leaf", "radius", "level", "mass", "first_k", "k_level", "count", "threshold"]

# The options of HDBSCAN's cluster selection, and the options that each kind of cut takes.
SELECTION = ("min_cluster_size", "epsilon", "max_cluster_size", "allow_single_cluster", "max_epsilon")
TAKES: dict[str, tuple[str, ...]] = {
    "auto": (),
    "eom": SELECTION,
    "leaf": SELECTION,
    "radius": ("eps", "min_cluster_size"),
    "level": ("level", "log_level", "min_cluster_size"),
    "mass": ("mass", "min_cluster_size"),
    "count": ("k", "min_cluster_size"),
    "first_k": ("k", "min_cluster_size"),
    "k_level": ("k", "min_cluster_size"),
    "threshold": ("threshold",),
}
# How many cuts are kept, for a caller who pages through one or goes back and forth between two.
RECENT_CUTS = 3


@dataclass(frozen=True)
class Cut:
    cut: Kind | None = option("How to cut the tree. Without it, the other options or the fit decide.", None)
    min_cluster_size: int | None = option("The fewest records that make a cluster.", None, minimum=1)
    epsilon: float | None = option(
        "For the cuts `eom` and `leaf`: undo splits below this distance.", None, minimum=0
    )
    max_cluster_size: int | None = option(
        "For the cut `eom`: a larger cluster yields to its children.", None, minimum=1
    )
    allow_single_cluster: bool | None = option(
        "For the cuts `eom` and `leaf`: the whole tree may be the one cluster.", None
    )
    max_epsilon: float | None = option(
        "For the cuts `eom` and `leaf`: a record that joins its cluster only above this distance is noise.",
        None,
        minimum=0,
    )
    eps: float | None = option(
        "For the cut `radius`: DBSCAN's radius, or the height on a linkage tree.", None, minimum=0
    )
    level: float | None = option(
        "For the cut `level`: keep the records that are denser than this.", None, minimum=0
    )
    log_level: float | None = option(
        "For the cut `level`: the natural logarithm of `level`, in its place.", None
    )
    mass: float | None = option(
        "For the cut `mass`: the least dense share to leave out.", None, minimum=0, maximum=1
    )
    k: int | None = option(
        "For the cuts `count`, `first_k` and `k_level`: the number of clusters.", None, minimum=1
    )
    threshold: float | None = option(
        "For the cut `threshold`: the least match probability.", None, minimum=0, maximum=1
    )
    noise: Literal["keep", "nearest"] | None = option(
        "`nearest` gives noise the nearest cluster's label.", None
    )
    noise_distance: float | None = option(
        "With `noise=nearest`: a label spreads only between records that are at most this far apart.",
        None,
        minimum=0,
    )

    def settings(self) -> dict[str, Any]:
        """The options that are set. Sent back as a query, they give the same cut."""
        return {name: value for name, value in vars(self).items() if value is not None}


# Asks for the cut that the model was fitted with.
FITTED = Cut()


def resolve_cut(given: Cut, fitted: Cut, offered: Sequence[str]) -> Cut:
    """The caller's cut, checked against the kinds on offer, with the fit's options where it names none."""
    asked, stored = given.settings(), fitted.settings()
    named = asked.keys() - {"cut", "noise", "noise_distance"}
    kind: str = asked.get("cut") or _implied_kind(named, stored, offered)
    if kind not in offered:
        choices = f"It offers: {', '.join(offered)}." if offered else "It has one set of labels: send no cut."
        if kind or asked:
            wanted = f"cut={kind}" if kind else ", ".join(sorted(asked))
            raise InputError(f"This model cannot answer {wanted}. {choices}", field="cut", code="invalid_cut")
        return Cut()
    if stray := named.difference(TAKES[kind]):
        takes = ", ".join((*TAKES[kind], "noise"))
        raise InputError(
            f"cut={kind} does not take {min(stray)}, only: {takes}.", field=min(stray), code="invalid_cut"
        )
    settings = {**(stored if stored.get("cut") == kind else {}), **asked, "cut": kind}
    if "noise_distance" in asked and settings.get("noise") != "nearest":
        raise InputError("noise_distance needs noise=nearest.", field="noise_distance", code="invalid_cut")
    # The options in SELECTION may be left out. Of its other options, a cut needs exactly one.
    needs = [name for name in TAKES[kind] if name not in SELECTION]
    if needs and sum(name in settings for name in needs) != 1:
        raise InputError(
            f"cut={kind} needs one value: {' or '.join(needs)}.", field=needs[0], code="invalid_cut"
        )
    return Cut(**settings)


def with_default(given: Cut, default: Cut) -> Cut:
    """`given`, completed from a resolved cut, unless it asks for another kind of cut."""
    if given == FITTED:
        return default
    asked, stored = given.settings(), default.settings()
    named = asked.keys() - {"cut", "noise", "noise_distance"}
    if not default.cut or given.cut not in (None, default.cut) or not named <= set(TAKES[default.cut]):
        return given
    if named & {"level", "log_level"}:
        stored |= {"level": None, "log_level": None}
    if given.noise == "keep":
        stored["noise_distance"] = None
    return Cut(**stored | asked)


def _implied_kind(named: set[str], stored: Mapping[str, Any], offered: Sequence[str]) -> str:
    """The fit's kind if it takes the options, else the first that does."""
    if not offered:
        return ""
    kinds = [kind for kind in (stored.get("cut"), *TAKES) if kind]
    return next((kind for kind in kinds if named <= set(TAKES[kind])), kinds[0])
