"""Datasets and models."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from isopleth.algorithms.tables.frame_index import with_index
from isopleth.client.entities import Deduplicated
from isopleth.client.errors import ServiceError
from isopleth.client.frames import Records, Rows, json_body, to_frame
from isopleth.client.resource import Resource
from isopleth.client.transport import segment

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa


class Renamable(Resource):
    def rename(self, name: str | None) -> Self:
        """Give it another `name`, or remove its name with None."""
        self.info = self._transport.json("PATCH", self.path, body=json_body({"name": name}))
        return self


class Dataset(Renamable):
    """Records that the service stores. `Client.upload` creates one."""

    collection, key = "/datasets", "id"
    # Of the pandas frame that this object uploaded. The service does not know it.
    index: "pd.Index | None" = None

    @property
    def id(self) -> str:
        """The id that `Client.dataset` takes."""
        return self.info["id"]

    def records(self) -> "pd.DataFrame":
        """The stored records, in input order, with the index of the frame that was uploaded."""
        return with_index(to_frame(self._transport.table(f"{self.path}/records")), self.index)

    def ids_and_records(self) -> "tuple[pa.Array, pa.Table]":
        """The ids and the other columns, in Arrow.

        Without an id column, the ids are the uploaded frame's index if that is unique, or else the row
        numbers.
        """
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


class Model(Deduplicated, Renamable):
    """A fit on the service, finished or not. `Client.fit` creates one."""

    collection, key = "/models", "id"
    # The dataset that `Client.fit` uploaded for this model alone.
    upload: Dataset | None = None
    # Of the pandas frame that was fitted, unless its rows were grouped.
    index: "pd.Index | None" = None

    @property
    def id(self) -> str:
        """The id that `Client.model` takes."""
        return self.info["id"]

    @property
    def status(self) -> str:
        """As last read: "queued", "running", "succeeded", "failed" or "cancelled"."""
        return self.info["status"]

    def wait(self, timeout: float | None = None) -> Self:
        """Wait for the fit. Raises ServiceError if it fails or is cancelled.

        Parameters
        ----------
        timeout
            The seconds after which to raise TimeoutError. The fit then goes on.
        """
        self.info = self._transport.wait(self.path, self.info, timeout)
        return self

    def cancel(self) -> Self:
        """Stop the fit."""
        self.info = self._transport.json("POST", f"{self.path}/cancel")
        return self

    def delete(self) -> None:
        """Delete the model, and the records that `fit` uploaded for it unless another model uses them."""
        super().delete()
        if self.upload:
            with suppress(ServiceError):
                self.upload.delete()

    def table(self, name: Literal["labels", "outliers"], **cut: Any) -> "pa.Table":
        """A result as an Arrow table, for callers that do not use pandas.

        Parameters
        ----------
        name
            "labels" or "outliers".
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        return self._transport.arrow(f"{self.path}/{name}", cut)

    def labels(self, **cut: Any) -> "pd.DataFrame":
        """Each record's `label` and `probability`. The label -1 is noise.

        The rows are in input order, with the index of the frame that was fitted.

        Parameters
        ----------
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        return with_index(to_frame(self._transport.table(f"{self.path}/labels", cut)), self.index)

    def outliers(self) -> "pd.DataFrame":
        """The records with their outlier scores, worst first, and the index of the fitted frame."""
        table = self._transport.table(f"{self.path}/outliers")
        if self.index is None or isinstance(table, Rows):
            return to_frame(table)
        import pyarrow.compute as pc

        rows = pc.index_in(table["id"], self.table("labels")["id"].combine_chunks())
        return with_index(to_frame(table), self.index.take(rows.to_numpy()))

    def clusters(self, *, describe: bool = False, quality: bool = False, **cut: Any) -> "pd.DataFrame":
        """One row for each cluster. The rest of the reply, such as `cut` and `noise`, is in `attrs`.

        Parameters
        ----------
        describe
            Adds the values and words that set each cluster apart.
        quality
            Adds the silhouette and DBCV scores.
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        reply = self._transport.json(
            "GET", f"{self.path}/clusters", {**cut, "describe": describe, "quality": quality}
        )
        frame = self._transport.frame(reply.pop("clusters"))
        frame.attrs = reply
        return frame

    def tree(self, min_cluster_size: int | None = None) -> "pd.DataFrame":
        """The condensed tree, with one row for each node.

        Parameters
        ----------
        min_cluster_size
            The fewest records in a node. By default, as in the fit.
        """
        reply = self._transport.json("GET", f"{self.path}/tree", {"min_cluster_size": min_cluster_size})
        return self._transport.frame(reply["nodes"])

    def predict(self, records: Records, **cut: Any) -> "pd.DataFrame":
        """Label new records. `attrs["model"]` is the id of the model that answered.

        Parameters
        ----------
        records
            A data frame, an Arrow table, an array, a list of records, or a file's path or bytes. A dict is
            one record.
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`. The options for a file go
            here too.
        """
        return self._transport.results(f"{self.path}/predict", records, cut)

    def sweep(self, over: str = "min_cluster_size", **query: Any) -> "pd.DataFrame":
        """The number of clusters and of noise records at each value of one cut setting.

        Parameters
        ----------
        over
            The setting that varies, such as "min_cluster_size", "eps" or "k".
        query
            `start`, `stop`, `steps` and `spacing`, and the cut's other settings.
        """
        reply = self._transport.json("GET", f"{self.path}/sweep", {"over": over, **query})
        return self._transport.frame(reply["results"])

    def memberships(self, **query: Any) -> "pd.DataFrame":
        """Soft clustering: each record's strongest clusters, as `labels` and `memberships`.

        Parameters
        ----------
        query
            `top`, the most clusters to list for a record, and the settings of a cut.
        """
        return with_index(to_frame(self._transport.table(f"{self.path}/memberships", query)), self.index)

    def linkage(self) -> "np.ndarray":
        """The tree as `scipy.cluster.hierarchy` takes it."""
        merges = to_frame(self._transport.table(f"{self.path}/linkage"))
        if isinstance(merges, Rows):
            return cast("np.ndarray", [list(map(float, merge.values())) for merge in merges])
        return merges.to_numpy(float)

    def plot(self, kind: str = "scatter", format: Literal["svg", "png"] = "svg", **cut: Any) -> bytes:
        """Draw the model. Returns the content of the image file.

        Parameters
        ----------
        kind
            Such as "scatter", "tree" or "silhouette".
        format
            "svg" or "png".
        cut
            Another cut than the fit's, such as `cut="radius", eps=0.3` or `k=5`.
        """
        return self._transport.send("GET", f"{self.path}/plots/{segment(kind)}.{format}", cut).data
