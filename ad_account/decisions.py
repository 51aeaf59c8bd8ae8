"""What a run decided for each target, with everything needed to explain it later."""

import polars as pl

_COLUMNS = {
    # `cause` is the code of the limit that set the bid, or objective, no_objective, too_small or repeat.
    pl.String: "target_id target campaign ad_group state new_state cause",
    # Bids are micros. `objective` and `cause_goal` are goal numbers. `edited_from`, `not_applied`,
    # `fallen_from` and `earlier_bid` are bids too, set only where that happened to the target.
    pl.Int64: "old_bid bid wanted objective cause_goal edited_from not_applied fallen_from earlier_bid",
    pl.Float64: (
        "days impressions clicks orders spend sales "  # the evidence
        "conversion conversion_low conversion_high pool_conversion order_value elasticity market_moved "
        "click_value max_uplift click_cost spend_before spend_after sales_before sales_after"
    ),
}
DECISIONS = pl.Schema({name: dtype for dtype, names in _COLUMNS.items() for name in names.split()})
