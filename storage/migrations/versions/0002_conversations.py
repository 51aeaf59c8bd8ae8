"""Conversations, and the link from each goal to the messages that it came from."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("account_id", sa.Integer(), sa.ForeignKey("accounts.id"), nullable=False, index=True),
    )
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "conversation_id", sa.Integer(), sa.ForeignKey("conversations.id"), nullable=False, index=True
        ),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("raw_output", sa.Text()),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.Column("goal_revision", sa.Integer(), sa.ForeignKey("goal_revisions.id")),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "goal_sources",
        sa.Column("goal_revision_id", sa.Integer(), sa.ForeignKey("goal_revisions.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("turn_id", sa.Integer(), sa.ForeignKey("turns.id"), primary_key=True),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
    )
    append_only("conversations", "turns", "goal_sources")
