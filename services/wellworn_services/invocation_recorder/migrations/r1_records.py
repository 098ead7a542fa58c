"""Sessions, their prompts, steps and skill sessions, their invocations, and how skills are used."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("run", sa.Text),
        sa.Column("has_steps", sa.Boolean, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("stale_since", sa.DateTime, index=True),
        sa.Column("trace", sa.JSON),
    )
    op.create_index("sessions_by_revision", "sessions", ["user", "revision"])
    op.create_table(
        "skill_runs",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("session", sa.Text, nullable=False, index=True),
        sa.Column("loading_step", sa.Text, index=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "entries",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("session", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("answered", sa.Boolean, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("entries_by_session", "entries", ["user", "session", "kind"])
    op.create_table(
        "invocations",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("session", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("skill", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("surface", sa.Text, nullable=False),
        sa.Column("category", sa.Text),
        sa.Column("complexity", sa.Text),
        sa.Column("started_at", sa.DateTime),
        sa.Column("duration_ms", sa.BigInteger),
        sa.Column("status", sa.Text),
        sa.Column("reported", sa.Boolean, nullable=False),
        sa.Column("rating", sa.Float),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("invocations_by_session", "invocations", ["user", "session"])
    op.create_index("invocations_by_kind", "invocations", ["user", "kind"])
    op.create_table(
        "offers",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("skill", sa.Text, primary_key=True),
        sa.Column("session", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("surface", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "releases",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("skill", sa.Text, primary_key=True),
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "advice",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("notes", sa.Integer, nullable=False),
        sa.Column("characters", sa.Integer, nullable=False),
    )
