"""Datasets and models. Wherever there is `**cut`, it is the API's cut: `cut="radius", eps=0.3`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from isopleth.algorithms.tables.frame_index import with_index
from isopleth.client.entities import Deduplicated
from isopleth.client.errors import ServiceError
from isopleth.client.frames import Records, Rows, to_frame
from isopleth.client.resource import Resource
from isopleth.client.transport import segment

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa


class Dataset(Resource):
    collection, key = "/datasets", "id"
    # Of the pandas frame that this object uploaded. The service does not know it.
    index: "pd.Index | None" = None

    @property
    def id(self) -> str:
        return self.info["id"]

    def records(self) -> "pd.DataFrame":
        return with_index(to_frame(self._transport.table(f"{self.path}/records")), self.index)

    def ids_and_records(self) -> "tuple[pa.Array, pa.Table]":
        """In Arrow: the ids, and the other columns. Without an id column, a frame's index stands for one."""
        import pyarrow as pa

        table, id_field = self._transport.arrow(f"{self.path}/records"), self.info["id_field"]
        if id_field is not None:
            return table[id_field].combine_chunks(), table.drop_columns(id_field)
        index = self.index
        if (
            index is None
            or index.inferred_type not in ("integer", "string")
            or index.hasnans
            or not index.is_unique
        ):
            return pa.array(range(len(table)), pa.int64()), table
        return pa.array(index.tolist(), None if len(index) else pa.int64()), table.drop_columns(
            list({index.name} & set(table.column_names))
        )


class Model(Deduplicated):
    collection, key = "/models", "id"
    # The dataset that `Client.fit` uploaded for this model alone.
    upload: Dataset | None = None
    # Of the pandas frame that was fitted, unless its rows were grouped.
    index: "pd.Index | None" = None

    @property
    def id(self) -> str:
        return self.info["id"]

    @property
    def status(self) -> str:
        return self.info["status"]

    def wait(self, timeout: float | None = None) -> Self:
        """Raises ServiceError if the fit fails or is cancelled, and TimeoutError if it is still going."""
        self.info = self._transport.wait(self.path, self.info, timeout)
        return self

    def cancel(self) -> Self:
        self.info = self._transport.json("POST", f"{self.path}/cancel")
        return self

    def delete(self) -> None:
        """Also deletes the records that were uploaded for it, unless another model uses them."""
        super().delete()
        if self.upload:
            with suppress(ServiceError):
                self.upload.delete()

    def table(self, name: Literal["labels", "outliers"], **cut: Any) -> "pa.Table":
        """The labels or outliers in Arrow, for callers that do not use pandas."""
        return self._transport.arrow(f"{self.path}/{name}", cut)

    def labels(self, **cut: Any) -> "pd.DataFrame":
        """One row for each record, in input order, with the index of the frame that was fitted."""
        return with_index(to_frame(self._transport.table(f"{self.path}/labels", cut)), self.index)

    def outliers(self) -> "pd.DataFrame":
        """Worst first, with the index of the frame that was fitted."""
        table = self._transport.table(f"{self.path}/outliers")
        if self.index is None or isinstance(table, Rows):
            return to_frame(table)
        import pyarrow.compute as pc

        rows = pc.index_in(table["id"], self.table("labels")["id"].combine_chunks())
        return with_index(to_frame(table), self.index.take(rows.to_numpy()))

    def clusters(self, *, describe: bool = False, quality: bool = False, **cut: Any) -> "pd.DataFrame":
        """One row for each cluster. The rest of the reply, such as `cut` and `noise`, is in `attrs`."""
        reply = self._transport.json(
            "GET", f"{self.path}/clusters", {**cut, "describe": describe, "quality": quality}
        )
        frame = self._transport.frame(reply.pop("clusters"))
        frame.attrs = reply
        return frame

    def tree(self, min_cluster_size: int | None = None) -> "pd.DataFrame":
        reply = self._transport.json("GET", f"{self.path}/tree", {"min_cluster_size": min_cluster_size})
        return self._transport.frame(reply["nodes"])

    def predict(self, records: Records, **cut: Any) -> "pd.DataFrame":
        """A row for each record. `attrs["model"]` is the id of the model that answered."""
        return self._transport.results(f"{self.path}/predict", records, cut)

    def sweep(self, over: str = "min_cluster_size", **query: Any) -> "pd.DataFrame":
        """Clusters and noise for each value of one cut setting. Takes `start`, `stop`, `steps` and a cut."""
        reply = self._transport.json("GET", f"{self.path}/sweep", {"over": over, **query})
        return self._transport.frame(reply["results"])

    def memberships(self, **query: Any) -> "pd.DataFrame":
        """Each record's strongest clusters. Takes `top` and a cut."""
        return with_index(to_frame(self._transport.table(f"{self.path}/memberships", query)), self.index)

    def linkage(self) -> "np.ndarray":
        """The tree as `scipy.cluster.hierarchy` takes it."""
        merges = to_frame(self._transport.table(f"{self.path}/linkage"))
        if isinstance(merges, Rows):
            return cast("np.ndarray", [list(map(float, merge.values())) for merge in merges])
        return merges.to_numpy(float)

    def plot(self, kind: str = "scatter", format: Literal["svg", "png"] = "svg", **cut: Any) -> bytes:
        """The file's content."""
        return self._transport.send("GET", f"{self.path}/plots/{segment(kind)}.{format}", cut).data
