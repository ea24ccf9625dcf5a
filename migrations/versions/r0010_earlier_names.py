"""An alias keeps the names of the earlier model's clusters, since another cut can bring those back."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for table in ("aliases", "alias_history"):
        op.add_column(table, sa.Column("earlier_names", sa.JSON))
