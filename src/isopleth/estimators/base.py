"""A scikit-learn estimator over a method, with the keywords that the method declares."""

from functools import cached_property, partial
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from isopleth.algorithms import plots
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.machine import usable_cores
from isopleth.algorithms.core.options import Option, declared, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.resolve import without_id
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.tables.frame_index import index_of, with_index
from isopleth.estimators.inputs import (
    VECTOR,
    checked_matrix,
    frame_records,
    frame_table,
    is_frame,
    matrix_records,
    with_weights,
)
from isopleth.service.replies.clusters import clusters_reply
from isopleth.service.replies.report import report_of, restore_model
from isopleth.service.schemas.request import load_request

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What every estimator takes besides its method's parameters.
COMMON = {name: option for name, option in declared(Request).items() if name not in ("algorithm", "params")}
COMMON_DOC = """n_jobs
    The number of threads: all cores by default.

An array's columns are the fields x0, x1 and so on, and its default distance is euclidean.
"""


class Estimator(BaseEstimator):
    """A subclass names its method, as in `class HDBSCAN(Clusterer, method=hdbscan.METHOD)`."""

    method: ClassVar[Method]
    array_distance: ClassVar[str | None] = "euclidean"
    distance: str | list[Json] | None
    group_by: str | None
    n_jobs: int | None

    def __init_subclass__(cls, method: Method | None = None, **others: Any) -> None:
        if method:
            options = declared(method.params) | COMMON
            defaults = {name: option.default for name, option in options.items()} | {"n_jobs": None}
            cls.method, cls.__init__ = method, _initialiser(defaults)  # type: ignore[method-assign]
            lines = (f"{name}\n    {option.doc}" for name, option in options.items())
            cls.__doc__ = "\n".join([method.summary, "", "Parameters", "----------", *lines, COMMON_DOC])
        super().__init_subclass__(**others)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model, and return the estimator.

        Parameters
        ----------
        X
            An array or a data frame, with a row for each record.
        y
            Ignored. scikit-learn's interface requires it.
        """
        return self._fit(X, None)

    def _fit(self, X: Any, sample_weight: Any) -> Self:
        self.__dict__.pop("labels_", None)
        settings, params = self._given(COMMON), self._given(declared(self.method.params))
        id_field = ids = None
        if is_frame(X):
            from isopleth.algorithms.tables.ids import split_ids
            from isopleth.algorithms.tables.reader import from_arrow

            table = frame_table(X)
            self.feature_names_in_ = np.array(table.column_names, object)
            self.n_features_in_ = table.num_columns
            records = from_arrow(table)
            self._columns = records.column_names
            if not isinstance(self.distance, list | tuple):
                id_field, ids, records = split_ids(records, None)
        else:
            # The model keeps its records, so a later edit of the caller's array must not reach them.
            matrix = checked_matrix(self, X, fitting=True).copy()
            settings["distance"] = self.array_distance if self.distance is None else self.distance
            names_fields = settings.keys() & {"group_by", "ignore", "weight_field"}
            by_field = names_fields or not isinstance(settings["distance"], str)
            records = matrix_records(
                matrix, [f"x{i}" for i in range(matrix.shape[1])] if by_field else [VECTOR]
            )
            self._columns = records.column_names
        self._index, self._ids = index_of(X), ids
        if sample_weight is not None:
            if "weight_field" in settings:
                raise InputError("Give sample_weight or weight_field, not both.", field="sample_weight")
            records = with_weights(records, sample_weight)
            settings["weight_field"] = records.column_names[-1]
        request = load_request({"algorithm": self.method.name, "params": params, **settings})
        request = without_id(request, id_field)
        try:
            self.model_, timings = self.method.given(lambda: ids).timed_fit(
                records, request, self._progress()
            )
        except InputError as error:
            # The message advises the API's option `types`, which estimators do not have.
            detail = error.detail.replace(f"pass types={error.field}:text", "give it a distance for text")
            raise InputError(detail, field=error.field, code=error.code) from None
        self._report = partial(report_of, self.model_, request, timings)
        return self

    def _given(self, options: dict[str, Option]) -> Json:
        return {
            name: value for name in options if (value := getattr(self, name)) is not options[name].default
        }

    @property
    def report_(self) -> Json:
        """`params`, `distance`, `cut`, `plan`, `summary` and `timings`, as the service shows them."""
        self._fitted()
        return self._report()

    def plot(self, kind: str = "scatter", **cut: Any) -> "Figure":
        """Draw the model as a matplotlib figure, whose `savefig` writes a file.

        Parameters
        ----------
        kind
            Such as "scatter", "tree" or "silhouette".
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        return plots.figure(self._fitted(), kind, parse(Cut, cut))

    def _progress(self) -> Progress:
        if self.n_jobs is None:
            return Progress()
        if not isinstance(self.n_jobs, int | np.integer) or self.n_jobs == 0:
            raise InputError(
                f"n_jobs must be a whole number other than 0, not {self.n_jobs!r}.", field="n_jobs"
            )
        return Progress(
            threads=int(self.n_jobs if self.n_jobs > 0 else max(usable_cores() + 1 + self.n_jobs, 1))
        )

    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _new_records(self, data: Any) -> pa.Table:
        schema = self._fitted().records.schema
        if not hasattr(self, "feature_names_in_"):
            return matrix_records(checked_matrix(self, data, fitting=False), self._columns)
        if not is_frame(data):
            data = matrix_records(checked_matrix(self, data, fitting=False), list(self.feature_names_in_))
        return frame_records(data, pa.schema([schema.field(name) for name in self.model_.fields]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The model goes as its stored form, without its index."""
        state = dict(super().__getstate__())
        if model := state.get("model_"):
            state |= {"model_": (model.records, model.parts()), "_report": self.report_.copy}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "model_" in state:
            records, parts = state["model_"]
            self.model_ = restore_model(self.method.name, self._report(), parts.__getitem__, lambda: records)


class Labeller(Estimator):
    """An estimator that gives each record a label."""

    @cached_property
    def labels_(self) -> np.ndarray:
        """Each fitted record's cluster, from 0, largest first. -1 is noise; -2 could not be compared."""
        return self._fitted().labelling().labels.copy()

    def outliers(self) -> Any:
        """A data frame of the fitted rows, worst first, with the index of a pandas frame that was fitted."""
        frame = self._fitted().outliers().to_pandas()
        if self._index is None or self.model_.group_keys is not None:
            return frame
        return with_index(frame, self._index.take(frame["row"]))

    @property
    def probabilities_(self) -> np.ndarray:
        """How firmly each fitted record belongs to its cluster, from 0 to 1."""
        return self._fitted().labelling().probabilities.copy()

    def predict(self, X: Any) -> np.ndarray:
        """The label of each new record.

        Parameters
        ----------
        X
            New records, with the columns of the fit.
        """
        return self._predicted(X, FITTED)

    def clusters(self, *, describe: bool = False, quality: bool = False, **cut: Any) -> Json:
        """Each cluster's size, exemplars (as row numbers) and centre.

        Parameters
        ----------
        describe
            Adds the values and words that set each cluster apart.
        quality
            Adds the silhouette and DBCV scores.
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        return clusters_reply(self._fitted(), parse(Cut, cut), describe=describe, quality=quality)

    def _labels(self, cut: Cut) -> np.ndarray:
        model = self._fitted()
        return model.label(model.resolve(cut)).labels

    def _predicted(self, data: Any, cut: Cut) -> np.ndarray:
        model = self._fitted()
        return model.assign(self._new_records(data), model.resolve(cut))[0]


class Clusterer(ClusterMixin, Labeller):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the model, and return the estimator.

        Parameters
        ----------
        X
            An array or a data frame, with a row for each record.
        y
            Ignored. scikit-learn's interface requires it.
        sample_weight
            A number for each row: it counts as that many copies.
        """
        return self._fit(X, sample_weight)


class TreeClusterer(Clusterer):
    def cut(self, cut: str | None = None, **options: Any) -> np.ndarray:
        """The labels under another cut, without a new fit. `labels_` stays as it is.

        Parameters
        ----------
        cut
            The kind of cut, such as "leaf", "radius" or "count". Without it, the options decide.
        options
            The cut's settings, such as `min_cluster_size`, `eps` or `k`.
        """
        return self._labels(parse(Cut, {"cut": cut, **options}))

    def predict(self, X: Any, cut: str | None = None, **options: Any) -> np.ndarray:
        """The label of each new record.

        Parameters
        ----------
        X
            New records, with the columns of the fit.
        cut, options
            Another cut than the fit's, as for the method `cut`.
        """
        return self._predicted(X, parse(Cut, {"cut": cut, **options}) if cut or options else FITTED)

    def tree(self, min_cluster_size: int | None = None) -> Any:
        """The condensed tree, as a data frame with one row for each node.

        Parameters
        ----------
        min_cluster_size
            The fewest records in a node. By default, as in the fit.
        """
        size = parse(Cut, {"min_cluster_size": min_cluster_size}).min_cluster_size
        return self._fitted().tree(size).to_pandas()


def _initialiser(defaults: dict[str, Any]) -> Any:
    """scikit-learn reads the parameters from this signature. The first may be given by position."""
    first = next(iter(defaults))
    kinds = {"self": Parameter.POSITIONAL_OR_KEYWORD, first: Parameter.POSITIONAL_OR_KEYWORD}
    signature = Signature(
        [
            Parameter(
                name, kinds.get(name, Parameter.KEYWORD_ONLY), default=defaults.get(name, Parameter.empty)
            )
            for name in ("self", *defaults)
        ]
    )

    def __init__(self: Estimator, *given: Any, **keywords: Any) -> None:
        arguments = signature.bind(self, *given, **keywords).arguments
        for name, default in defaults.items():
            setattr(self, name, arguments.get(name, default))

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__
