"""What skills are recommended from, and standing rules."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_index("memories_by_importance", "memories", ["user", "importance"])
    op.create_table(
        "rules",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
    )
    op.create_table(
        "libraries",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("embedded", sa.BigInteger, nullable=False),
    )
    for table, key in (("skills", "name"), ("habits", "project")):
        op.create_table(
            table,
            sa.Column("user", sa.Text, primary_key=True),
            sa.Column(key, sa.Text, primary_key=True),
            sa.Column("revision", sa.Integer, nullable=False),
            sa.Column("body", sa.Text),
        )
    op.create_table(
        "skill_runs",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("skill", sa.Text, nullable=False),
        sa.Column("request_length", sa.Integer, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("duration_ms", sa.BigInteger),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("skill_runs_by_skill", "skill_runs", ["user", "skill", "at"])
    op.create_table(
        "phrases",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
