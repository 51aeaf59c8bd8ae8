"""Edits made to a run's rows in review, and the verdicts on those that were rejected."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0004"
down_revision = "0003"


def _key() -> list[sa.Column[int]]:
    return [
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
    ]


def upgrade() -> None:
    texts = "entity id campaign_id ad_group_id match_type old_state state target campaign action rejection"
    op.create_table(
        "edits",
        *_key(),
        *(sa.Column(name, sa.Text()) for name in texts.split()),
        *(sa.Column(name, sa.BigInteger()) for name in ("old_bid", "bid", "resume_bid", "after_export")),
        *(sa.Column(name, sa.Double()) for name in ("spend_after", "sales_after")),
        sa.Column("totals", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "edit_verdicts",
        *_key(),
        *(
            sa.Column(name, sa.Text())
            for name in "outcome filter target_id target campaign goal said detail".split()
        ),
        sa.Column("goal_number", sa.BigInteger()),
        *(sa.Column(name, sa.Double()) for name in ("proposed", "limit", "written", "spend", "sales")),
    )
    append_only("edits", "edit_verdicts")
