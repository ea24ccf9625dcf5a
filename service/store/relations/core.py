"""Datasets, models, jobs and what they share."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from isopleth.service.store.relations import metadata

blobs = Table(
    "blobs",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("chunk", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("name", Text),
    # The records of a fit that sent its own: not listed, and deleted with the model.
    Column("inline", Boolean, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("id_field", JSON),
    Column("columns", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, index=True),
    Index(None, "team", "id"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("lane", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("lease", Text),
    Column("lease_ends_at", Double),
    Column("error", JSON),
    Column("created_at", Double, nullable=False),
    Column("delivered_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
)

# Counted apart from the jobs, which may be deleted.
job_outcomes = Table(
    "job_outcomes",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("team", Text, nullable=False),
    Column("name", Text),
    Column("dataset", Text, ForeignKey("datasets.id"), nullable=False, index=True),
    Column("request", JSON, nullable=False),
    Column("algorithm", Text, nullable=False, server_default=""),
    Column("align_with", Text),
    # What `align_with` stood for when the fit was asked for: a model, a cut and names.
    Column("aligned_to", JSON),
    Column("report", JSON, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("expires_at", Double, index=True),
    Index(None, "team", "id"),
)

aliases = Table(
    "aliases",
    metadata,
    Column("team", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("model", Text, ForeignKey("models.id"), nullable=False, index=True),
    Column("cut", JSON, nullable=False),
    Column("resolved_cut", JSON, nullable=False),
    Column("cluster_names", JSON, nullable=False),
    Column("earlier_names", JSON),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# What an alias last had with each of its models, the present one too.
alias_history = Table(
    "alias_history",
    metadata,
    Column("team", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("model", Text, ForeignKey("models.id"), primary_key=True, index=True),
    Column("cut", JSON, nullable=False),
    Column("resolved_cut", JSON, nullable=False),
    Column("cluster_names", JSON, nullable=False),
    Column("earlier_names", JSON),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("operator", Boolean, nullable=False),
    Column("read_only", Boolean, nullable=False, server_default=false()),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("team", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("outcome", JSON, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)
