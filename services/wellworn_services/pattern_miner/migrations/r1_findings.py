"""Snapshots of invocations, and what was found in each project and for each skill."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "snapshots",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("project", sa.Text),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("ended_at", sa.DateTime),
        sa.Column("body", sa.Text),
    )
    op.create_index("snapshots_by_project", "snapshots", ["user", "project"])
    op.create_table(
        "projects",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("trace", sa.JSON),
        sa.Column("mined_revision", sa.Integer, nullable=False),
        sa.Column("method", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("lessons", sa.Text),
    )
    op.create_table(
        "samples",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("project", sa.Text, primary_key=True),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "studies",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("skill", sa.Text),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("studied_revision", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("body", sa.Text),
    )
