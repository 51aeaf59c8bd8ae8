"""A run's suggestions, their rows of the upload sheet, and which of them each export held."""

import sqlalchemy as sa
from alembic import op

from storage.triggers import append_only

revision = "0005"
down_revision = "0004"


def _of_run(name: str, texts: str, wholes: str, **others: type[sa.Double[float]] | type[sa.Date]) -> None:
    op.create_table(
        name,
        sa.Column("run_id", sa.Integer(), sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        *(sa.Column(column, sa.Text()) for column in texts.split()),
        *(sa.Column(column, sa.BigInteger()) for column in wholes.split()),
        *(sa.Column(column, kind()) for column, kind in others.items()),
    )


def upgrade() -> None:
    _of_run(
        "suggestions",
        "kind campaign_id campaign change reason filter goal said detail",
        "number goal_number",
        spend=sa.Double,
        sales=sa.Double,
    )
    _of_run(
        "suggested_rows",
        "entity operation id campaign_id ad_group_id campaign ad_group text match_type sku asin "
        "old_state state strategy portfolio_id",
        "old_value value number",
        start=sa.Date,
        end=sa.Date,
    )
    op.create_table(
        "exported_suggestions",
        sa.Column("export_id", sa.Integer(), sa.ForeignKey("exports.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
    )
    append_only("suggestions", "suggested_rows", "exported_suggestions")
