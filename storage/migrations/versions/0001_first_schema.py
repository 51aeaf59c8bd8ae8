"""The first schema."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0001"
down_revision = None

_TABLES = (
    "accounts",
    "goal_revisions",
    "imports",
    "goals",
    "import_tables",
    "runs",
    "changes",
    "decisions",
    "exports",
    "verdicts",
)


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("marketplace", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "goal_revisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("brand_terms", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["accounts.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_goal_revisions_account_id"), "goal_revisions", ["account_id"], unique=False)
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("advertiser", sa.Text(), nullable=True),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("metrics_digest", sa.Text(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["accounts.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_imports_account_id"), "imports", ["account_id"], unique=False)
    op.create_table(
        "goals",
        sa.Column("goal_revision_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("said", sa.Text(), nullable=True),
        sa.Column("set_on", sa.Date(), nullable=False),
        sa.Column("goal", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["goal_revision_id"],
            ["goal_revisions.id"],
        ),
        sa.PrimaryKeyConstraint("goal_revision_id", "number"),
    )
    op.create_table(
        "import_tables",
        sa.Column("import_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("parquet", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"],
            ["imports.id"],
        ),
        sa.PrimaryKeyConstraint("import_id", "name"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("last_import", sa.Integer(), nullable=False),
        sa.Column("last_export", sa.Integer(), nullable=False),
        sa.Column("goal_revision", sa.Integer(), nullable=True),
        sa.Column("repeats", sa.Integer(), nullable=True),
        sa.Column("goals_digest", sa.Text(), nullable=False),
        sa.Column("metrics_digest", sa.Text(), nullable=False),
        sa.Column("bids_digest", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("device", sa.Text(), nullable=False),
        sa.Column("checked_rows", sa.LargeBinary(), nullable=True),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"],
            ["accounts.id"],
        ),
        sa.ForeignKeyConstraint(
            ["goal_revision"],
            ["goal_revisions.id"],
        ),
        sa.ForeignKeyConstraint(
            ["last_import"],
            ["imports.id"],
        ),
        sa.ForeignKeyConstraint(
            ["repeats"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_runs_account_id"), "runs", ["account_id"], unique=False)
    op.create_table(
        "changes",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("entity", sa.Text(), nullable=True),
        sa.Column("id", sa.Text(), nullable=True),
        sa.Column("campaign_id", sa.Text(), nullable=True),
        sa.Column("ad_group_id", sa.Text(), nullable=True),
        sa.Column("match_type", sa.Text(), nullable=True),
        sa.Column("old_state", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("old_bid", sa.BigInteger(), nullable=True),
        sa.Column("bid", sa.BigInteger(), nullable=True),
        sa.Column("resume_bid", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "position"),
    )
    op.create_table(
        "decisions",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Text(), nullable=True),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("campaign", sa.Text(), nullable=True),
        sa.Column("ad_group", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("new_state", sa.Text(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("old_bid", sa.BigInteger(), nullable=True),
        sa.Column("bid", sa.BigInteger(), nullable=True),
        sa.Column("wanted", sa.BigInteger(), nullable=True),
        sa.Column("objective", sa.BigInteger(), nullable=True),
        sa.Column("cause_goal", sa.BigInteger(), nullable=True),
        sa.Column("edited_from", sa.BigInteger(), nullable=True),
        sa.Column("not_applied", sa.BigInteger(), nullable=True),
        sa.Column("fallen_from", sa.BigInteger(), nullable=True),
        sa.Column("earlier_bid", sa.BigInteger(), nullable=True),
        sa.Column("days", sa.Double(), nullable=True),
        sa.Column("impressions", sa.Double(), nullable=True),
        sa.Column("clicks", sa.Double(), nullable=True),
        sa.Column("orders", sa.Double(), nullable=True),
        sa.Column("spend", sa.Double(), nullable=True),
        sa.Column("sales", sa.Double(), nullable=True),
        sa.Column("conversion", sa.Double(), nullable=True),
        sa.Column("conversion_low", sa.Double(), nullable=True),
        sa.Column("conversion_high", sa.Double(), nullable=True),
        sa.Column("pool_conversion", sa.Double(), nullable=True),
        sa.Column("order_value", sa.Double(), nullable=True),
        sa.Column("elasticity", sa.Double(), nullable=True),
        sa.Column("market_moved", sa.Double(), nullable=True),
        sa.Column("click_value", sa.Double(), nullable=True),
        sa.Column("max_uplift", sa.Double(), nullable=True),
        sa.Column("click_cost", sa.Double(), nullable=True),
        sa.Column("spend_before", sa.Double(), nullable=True),
        sa.Column("spend_after", sa.Double(), nullable=True),
        sa.Column("sales_before", sa.Double(), nullable=True),
        sa.Column("sales_after", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "position"),
    )
    op.create_index("ix_decisions_target", "decisions", ["run_id", "target_id"], unique=False)
    op.create_table(
        "exports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("after_import", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["after_import"],
            ["imports.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_exports_run_id"), "exports", ["run_id"], unique=False)
    op.create_table(
        "verdicts",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("filter", sa.Text(), nullable=True),
        sa.Column("target_id", sa.Text(), nullable=True),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("campaign", sa.Text(), nullable=True),
        sa.Column("goal", sa.Text(), nullable=True),
        sa.Column("said", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("goal_number", sa.BigInteger(), nullable=True),
        sa.Column("proposed", sa.Double(), nullable=True),
        sa.Column("limit", sa.Double(), nullable=True),
        sa.Column("written", sa.Double(), nullable=True),
        sa.Column("spend", sa.Double(), nullable=True),
        sa.Column("sales", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("run_id", "position"),
    )
    op.create_index("ix_verdicts_target", "verdicts", ["run_id", "target_id"], unique=False)
    append_only(*_TABLES)
