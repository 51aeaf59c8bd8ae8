"""Accounts' profiles, reports asked of Amazon, the writes sent to it, and goals that no person read."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0006"
down_revision = "0005"


def _table(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(name, *columns, sa.Column("created_at", sa.DateTime(timezone=True), nullable=False))
    append_only(name)


def upgrade() -> None:
    op.create_table(
        "unreviewed_revisions",
        sa.Column("goal_revision_id", sa.Integer(), sa.ForeignKey("goal_revisions.id"), primary_key=True),
    )
    append_only("unreviewed_revisions")
    _table(
        "profile_links",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("account_id", sa.Integer(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("profile_id", sa.Text(), nullable=False),
    )
    _table(
        "report_requests",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("profile_id", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False, index=True),
        sa.Column("report_id", sa.Text()),
    )
    _table(
        "applies",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), nullable=False, index=True),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("after_import", sa.Integer(), sa.ForeignKey("imports.id"), nullable=False),
        sa.Column("numbers", sa.JSON(), nullable=False),
        sa.Column("approver", sa.Text(), nullable=False),
        sa.Column("attended", sa.Boolean(), nullable=False),
        sa.Column("confirmed_goals", sa.JSON(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
    )
    _table("apply_ends", sa.Column("apply_id", sa.Integer(), sa.ForeignKey("applies.id"), primary_key=True))
    texts = "entity id name campaign old_state state found_state outcome note amazon_id"
    _table(
        "writes",
        sa.Column("step", sa.Integer(), primary_key=True),
        sa.Column("apply_id", sa.Integer(), sa.ForeignKey("applies.id"), nullable=False, index=True),
        *(sa.Column(name, sa.Text()) for name in texts.split()),
        *(sa.Column(name, sa.BigInteger()) for name in ("old_value", "value", "found")),
    )
