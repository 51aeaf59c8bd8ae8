"""The pacing models in force, and how each run paced each pooled goal."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "checkpoints",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("account_id", sa.Integer(), sa.ForeignKey("accounts.id"), nullable=False, index=True),
        sa.Column("digest", sa.Text()),
        sa.Column("content", sa.LargeBinary()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "paces",
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("goal_number", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("goal", "checkpoint", "chosen", "why")),
        sa.Column("factor", sa.Double(), nullable=False),
        sa.Column("step", sa.JSON(), nullable=False),
    )
    append_only("checkpoints", "paces")
