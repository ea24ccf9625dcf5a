"""The entry point of the client. Options are those of the API, which checks them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from isopleth.algorithms.core.options import declared
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.frame_index import index_of
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.client.aliases import Alias, reference_to
from isopleth.client.errors import ServiceError
from isopleth.client.feeds import Feed
from isopleth.client.frames import Records, json_body, records_body, require, settings_body, to_frame
from isopleth.client.models import Dataset, Model
from isopleth.client.monitors import Monitor, backtest
from isopleth.client.transport import Transport, segment

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_URL = "http://127.0.0.1:8000"
FRAME_PACKAGES = ("pandas", "pyarrow")
Order: TypeAlias = Literal["oldest", "newest"] | None


class Client:
    """A connection to an Isopleth service. Threads may share one.

    Parameters
    ----------
    url
        The service's address. By default ISOPLETH_URL, or else http://127.0.0.1:8000.
    api_key
        By default ISOPLETH_API_KEY.
    timeout
        The seconds to wait for one reply.
    retries
        How often to send a call again after a lost connection, or a 429, 502, 503 or 504.
    progress
        Whether to show a bar while a job runs, on a terminal or in a notebook.
    frames
        Whether tables are pandas frames or lists of dicts. By default frames, if pandas and pyarrow are
        installed.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 5,
        progress: bool = True,
        frames: bool | None = None,
    ) -> None:
        if frames is None:
            frames = all(map(find_spec, FRAME_PACKAGES))
        elif frames:
            require(*FRAME_PACKAGES)
        url = url or os.environ.get("ISOPLETH_URL") or DEFAULT_URL
        api_key = (api_key or os.environ.get("ISOPLETH_API_KEY", "")).strip()
        self._transport = Transport(
            url if "://" in url else f"http://{url}", api_key, timeout, retries, progress, frames
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the open connections."""
        self._transport.pool.clear()

    def upload(
        self,
        records: Records,
        *,
        name: str | None = None,
        id_field: str | None = None,
        types: Mapping[str, str] | str | None = None,
        **options: Any,
    ) -> Dataset:
        """Store records as a dataset, which can be fitted many times.

        Parameters
        ----------
        records
            A data frame, an Arrow table, an array, a list of records, or a file's path or bytes. A dict of
            lists is columns.
        name
            A name to show.
        id_field
            The column of ids. By default a unique column named `id`, or else the row numbers.
        types
            Column types that replace the guessed ones, such as `{"zip": "text"}`.
        options
            `expire_after`, in seconds, and the options for a file, such as `header` and `charset`.
        """
        query = {"name": name, "id_field": id_field, "types": types, **options}
        dataset = Dataset(
            self._transport, self._transport.json("POST", "/datasets", query, records_body(records))
        )
        dataset.index = index_of(records)
        return dataset

    def fit(
        self,
        data: Dataset | Records,
        algorithm: str = "hdbscan",
        *,
        id_field: str | None = None,
        types: Mapping[str, str] | str | None = None,
        align_with: Model | Alias | str | None = None,
        name: str | None = None,
        expire_after: float | None = None,
        wait: bool = True,
        timeout: float | None = None,
        **options: Any,
    ) -> Model:
        """Fit a dataset, or records that are uploaded first.

        Parameters
        ----------
        data
            A `Dataset`, or records in any form that `upload` takes.
        algorithm
            The method, such as "hdbscan", "kmeans", "dedup" or "outliers".
        id_field, types
            As for `upload`.
        align_with
            An earlier model, or an alias such as "@segments", whose cluster numbers and names to keep.
        name, expire_after
            A name to show, and the seconds after which the model is deleted.
        wait, timeout
            Whether to wait for the fit, and for how many seconds at most.
        options
            The fields of a fit in the API, such as `distance`, `group_by` and `reduce`, and the options
            for a file, such as `header` and `charset`. Any other keyword is one of the algorithm's `params`.
        """
        reading = {name: options.pop(name) for name in declared(ReadOptions) if name in options}
        reading |= {"id_field": id_field, "types": types}
        if isinstance(data, Dataset):
            if given := [name for name, value in reading.items() if value is not None]:
                raise ValueError(f"A dataset is given its {given[0]} by Client.upload.")
            dataset, upload = data, None
        else:
            dataset = upload = self.upload(data, expire_after=expire_after, **reading)
        fit = {field: options.pop(field) for field in declared(Request) if field in options}
        fit["params"] = {**(fit.get("params") or {}), **options}
        fit |= {"dataset": dataset.id, "algorithm": algorithm, "name": name, "expire_after": expire_after}
        fit["align_with"] = reference_to(align_with)
        try:
            model = Model(self._transport, self._transport.json("POST", "/models", body=settings_body(fit)))
        except ServiceError as error:
            if upload and error.status:
                with suppress(ServiceError):
                    upload.delete()
            raise
        model.upload, model.index = upload, None if fit.get("group_by") else dataset.index
        try:
            return model.wait(timeout) if wait else model
        except (KeyboardInterrupt, ServiceError):
            # The caller never gets this model, and so could not cancel or delete it.
            with suppress(ServiceError):
                model.delete()
            raise

    def link(
        self,
        a: Records,
        b: Records,
        *,
        id_field: str | tuple[str | None, str | None] | None = None,
        within: bool = False,
        **params: Any,
    ) -> "pd.DataFrame":
        """Find the records of two tables that are the same thing. Their columns may differ.

        Returns a row for each record of `a` and then of `b`: its `source`, "a" or "b", its own `id`, its
        `label` and `probability`, and the id of its `match` in the other. Nothing stays on the service.

        Parameters
        ----------
        a, b
            The two tables, in any form that `upload` takes.
        id_field
            The column of ids in both, or a pair of columns. Without it, each table's unique `id`, else a data
            frame's index, else the row numbers.
        within
            Whether a table may hold duplicates of its own. Linking is more accurate if neither does.
        params
            Those of `dedup`, and the options for a file. In `decisions`, write an id with its table: "a:17".
        """
        require(*FRAME_PACKAGES)
        import numpy as np

        from isopleth.algorithms.tables.linked import Linked

        reading = {name: params.pop(name) for name in declared(ReadOptions) if name in params}
        if "source_field" in params:
            raise ValueError("Each table is a source. Leave out source_field.")
        tables, id_fields = {}, id_field if isinstance(id_field, tuple | list) else (id_field, id_field)
        for source, records, own_field in zip("ab", (a, b), id_fields, strict=True):
            dataset = self.upload(records, id_field=own_field, **reading)
            try:
                tables[source] = dataset.ids_and_records()
            finally:
                dataset.delete()
        linked = Linked(tables)
        sent = linked.records.add_column(
            0, ids := names.unused("id", linked.records.column_names), linked.ids
        )
        params |= linked.params(within, params.get("ignore") or ())
        model = self.fit(sent, "dedup", id_field=ids, **params)
        try:
            labels = model.table("labels")
        finally:
            model.delete()
        frame = to_frame(linked.labels(labels))
        # One table's ids may be numbers, and the other's text.
        own = np.array([*(each for ids in linked.own_ids for each in ids.to_pylist()), None], object)
        matches = own[linked.matches(labels["label"].to_numpy())]
        is_alike = linked.own_ids[0].type == linked.own_ids[1].type
        frame = frame if is_alike else frame.assign(id=own[:-1], match=matches)
        if self._transport.has_frames:
            return frame
        return self._transport.frame(frame.astype(object).where(frame.notna(), None).to_dict("records"))

    def dataset(self, dataset_id: str) -> Dataset:
        """The stored dataset whose id is `dataset_id`."""
        return Dataset._get(self._transport, dataset_id)

    def datasets(
        self,
        *,
        name: str | None = None,
        search: str | None = None,
        order: Order = None,
        limit: int | None = None,
    ) -> list[Dataset]:
        """The stored datasets.

        Parameters
        ----------
        name
            Only those with exactly this name.
        search
            Only those whose name contains this text.
        order
            "oldest" first, which is the default, or "newest" first.
        limit
            The most to return. All by default.
        """
        return Dataset._all(self._transport, limit, name=name, search=search, order=order)

    def model(self, model_id: str) -> Model:
        """A stored model.

        Parameters
        ----------
        model_id
            Its id, or an alias such as "@segments". With an alias, each later call goes to the model that the
            alias has at that time.
        """
        return Model._get(self._transport, model_id)

    def models(
        self,
        *,
        status: str | None = None,
        algorithm: str | None = None,
        dataset: Dataset | str | None = None,
        name: str | None = None,
        search: str | None = None,
        order: Order = None,
        limit: int | None = None,
    ) -> list[Model]:
        """The stored models that pass every filter.

        Parameters
        ----------
        status
            Such as "succeeded" or "running".
        algorithm
            Such as "hdbscan".
        dataset
            The dataset that they were fitted to, or its id.
        name, search, order, limit
            As for `datasets`.
        """
        dataset = dataset.id if isinstance(dataset, Dataset) else dataset
        return Model._all(
            self._transport,
            limit,
            status=status,
            algorithm=algorithm,
            dataset=dataset,
            name=name,
            search=search,
            order=order,
        )

    def put_alias(
        self,
        name: str,
        model: Model | Alias | str,
        *,
        cut: Mapping[str, Any] | None = None,
        cluster_names: Mapping[int, str] | None = None,
    ) -> Alias:
        """Create an alias, or switch it to another model.

        Parameters
        ----------
        name
            The alias's name, without the `@`.
        model
            The model that it is to lead to, or that model's id.
        cut
            The cut that applies when a call gives none, such as `{"cut": "count", "k": 5}`.
        cluster_names
            Names by label, under that cut. If these or `cut` are left out, the alias keeps what it last had
            with this model, or else what `align_with` carried over. `{}` clears either.
        """
        names = None if cluster_names is None else {str(label): text for label, text in cluster_names.items()}
        body = settings_body({"model": reference_to(model), "cut": cut, "cluster_names": names})
        return Alias(self._transport, self._transport.json("PUT", f"/aliases/{segment(name)}", body=body))

    def alias(self, name: str) -> Alias:
        """The alias with this `name`."""
        return Alias._get(self._transport, name)

    def aliases(self) -> list[Alias]:
        """All aliases."""
        return Alias._all(self._transport)

    def put_feed(self, name: str, *, model: Model | Alias | str | None = None, **settings: Any) -> Feed:
        """Create a feed, or replace its settings.

        Parameters
        ----------
        name
            The feed's name.
        model
            A fitted `dedup` model, whose records and entities the feed starts with.
        settings
            `id_field`, `version_field`, `fields`, `source_field`, `threshold`, `match_on` and `must_agree`.
        """
        body = settings_body({"model": reference_to(model), **settings})
        return Feed(self._transport, self._transport.json("PUT", f"/feeds/{segment(name)}", body=body))

    def feed(self, name: str) -> Feed:
        """The feed with this `name`."""
        return Feed._get(self._transport, name)

    def feeds(self) -> list[Feed]:
        """All feeds."""
        return Feed._all(self._transport)

    def put_monitor(self, name: str, **settings: Any) -> Monitor:
        """Create a monitor, or replace its settings.

        Parameters
        ----------
        name
            The monitor's name.
        settings
            The settings of a monitor in the API, such as `query` and `min_duration`.
        """
        info = self._transport.json("PUT", f"/monitors/{segment(name)}", body=settings_body(settings))
        return Monitor(self._transport, info)

    def monitor(self, name: str) -> Monitor:
        """The monitor with this `name`."""
        return Monitor._get(self._transport, name)

    def monitors(self) -> list[Monitor]:
        """All monitors."""
        return Monitor._all(self._transport)

    def backtest(self, records: Records | None = None, **settings: Any) -> "pd.DataFrame":
        """The alerts that a monitor with these settings would have raised. Nothing is stored.

        Parameters
        ----------
        records
            Past records as a frame or a list, or the reply of a range query. Leave out with a `query`.
        settings
            Those of a monitor, such as `query="up", backfill="7d"`.
        """
        return backtest(self._transport, records, settings)

    def peer_check(self, prometheus_reply: Mapping[str, Any], **options: Any) -> "pd.DataFrame":
        """Find the series that behave unlike their peers.

        Returns a row for each series. The peers' `band` and Prometheus's `warnings` are in `attrs`.

        Parameters
        ----------
        prometheus_reply
            The parsed JSON reply of a Prometheus range query.
        options
            `sensitivity`, `direction`, `min_duration`, `min_deviation` and `group_by`.
        """
        reply = self._transport.json("POST", "/peer-checks", options, json_body(prometheus_reply))
        frame = self._transport.frame(reply.pop("results"))
        frame.attrs = reply
        return frame
