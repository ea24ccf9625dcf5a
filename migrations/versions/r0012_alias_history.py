"""What each alias last had with each of its models, for a switch back."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "alias_history",
        sa.Column("team", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, sa.ForeignKey("models.id"), primary_key=True, index=True),
        sa.Column("cut", sa.JSON, nullable=False),
        sa.Column("resolved_cut", sa.JSON, nullable=False),
        sa.Column("cluster_names", sa.JSON, nullable=False),
    )
    columns = "team, name, model, cut, resolved_cut, cluster_names"
    op.execute(f"INSERT INTO alias_history ({columns}) SELECT {columns} FROM aliases")
