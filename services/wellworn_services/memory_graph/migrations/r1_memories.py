"""Each user's log, memories and edges, and the revisions of the invocations behind them."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "logs",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("epoch", sa.Text, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("announced", sa.BigInteger, nullable=False),
        sa.Column("rebuild", sa.Text, nullable=False),
    )
    op.create_table(
        "memories",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("place", sa.BigInteger),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("importance", sa.Double, nullable=False),
        sa.Column("uses", sa.Integer, nullable=False),
        sa.Column("asks", sa.Boolean, nullable=False),
        sa.Column("names", sa.Text, nullable=False),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("used_at", sa.DateTime, nullable=False),
        sa.Column("fades_at", sa.DateTime, index=True),
        sa.Column("source", sa.Text),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("memories_by_id", "memories", ["user", "id"], unique=True)
    op.create_index("memories_by_sequence", "memories", ["user", "sequence"])
    op.create_index("memories_by_place", "memories", ["user", "place"])
    op.create_index("memories_by_source", "memories", ["user", "source"])
    op.create_table(
        "edges",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("target", sa.Text, primary_key=True),
        sa.Column("relation", sa.Text, primary_key=True),
        sa.Column("weight", sa.Double, nullable=False),
    )
    op.create_index("edges_by_target", "edges", ["user", "target"])
    op.create_table(
        "sources",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
    )
