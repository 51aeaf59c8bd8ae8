"""Past bids, from Amazon's change history."""

from datetime import datetime, timedelta

import polars as pl

from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import schema_of
from bidwright.ads_api.client import Client, understanding

# `id` is a target's, or with `of_group` the ad group's whose default bid changed. `at` is local time.
EVENTS = pl.Schema([*schema_of("id", "before after", of_group=pl.Boolean).items(), ("at", pl.Datetime("us"))])
_LONGEST, _PAGE = timedelta(89), 200
# No time in seconds is this large, and none in milliseconds this small.
_MILLISECONDS_FROM = 10**11


def bid_events(client: Client, market: Marketplace, since: datetime, until: datetime) -> pl.DataFrame:
    """Every change of a bid, oldest first."""
    wanted = {"filters": ["BID_AMOUNT"], "parents": [{"useProfileIdAdvertiser": True}]}
    query = {
        "fromDate": int(1000 * max(since, until - _LONGEST).timestamp()),
        "toDate": int(1000 * until.timestamp()),
        "eventTypes": dict.fromkeys(("KEYWORD", "PRODUCT_TARGETING", "AD_GROUP"), wanted),
        "count": _PAGE,
    }
    names = ["entityId", "entityType", "previousValue", "newValue", "timestamp"]
    with understanding("change history"):
        listed = [
            [None if event.get(name) is None else str(event[name]) for name in names]
            for page in client.pages("/history", query)
            for event in page.get("events") or []
            if event.get("changeType") in ("BID_AMOUNT", "DEFAULT_BID_AMOUNT")
        ]

    def amount(column: str) -> pl.Expr:
        micros = (pl.col(column).cast(pl.Float64, strict=False) * MICROS).round().cast(pl.Int64, strict=False)
        return pl.when(micros > 0).then(micros)

    stamp = pl.col("timestamp").cast(pl.Int64, strict=False)
    moment = pl.from_epoch(pl.when(stamp < _MILLISECONDS_FROM).then(1000 * stamp).otherwise(stamp), "ms")
    events = pl.DataFrame(listed, dict.fromkeys(names, pl.String), orient="row").select(
        id="entityId",
        before=amount("previousValue"),
        after=amount("newValue"),
        of_group=pl.col("entityType") == "AD_GROUP",
        at=moment.dt.convert_time_zone(market.time_zone).dt.replace_time_zone(None),
    )
    return (
        events.cast(EVENTS)
        .drop_nulls(["id", "at"])
        .unique(maintain_order=True)
        .sort("at", maintain_order=True)
    )


def with_past_bids(
    rows: pl.DataFrame, events: pl.DataFrame, targets: pl.DataFrame, exports: pl.DataFrame
) -> pl.DataFrame:
    """Give daily rows the bid in force at noon, for the targets that anyone but Bidwright has changed.

    The bid trail already dates the others, exactly as it does from files.
    """
    heirs = targets.filter("inherits_bid").select("target_id", id="ad_group_id")
    events = pl.concat(
        [
            events.filter(~pl.col("of_group")).with_columns(target_id="id"),
            events.filter("of_group").join(heirs, on="id"),
        ]
    ).with_row_index("event")
    ours = events.join(
        exports.filter(entity="target").select("day", target_id="id", after="bid"), on=["target_id", "after"]
    ).filter((pl.col("at").dt.date() - pl.col("day")).abs() <= timedelta(1))
    changed = events.join(ours, on="event", how="anti")["target_id"].implode()
    events = events.filter(pl.col("target_id").is_in(changed)).sort("at", "event")
    first = events.unique("target_id", keep="first").select("target_id", "before")
    noon = pl.col("day").cast(pl.Datetime) + timedelta(hours=12)
    return (
        rows.with_columns(noon=noon)
        .sort("noon", maintain_order=True)
        .join_asof(
            events.select("target_id", "at", "after"),
            left_on="noon",
            right_on="at",
            by="target_id",
            check_sortedness=False,
        )
        .join(first, on="target_id", how="left", maintain_order="left")
        .with_columns(bid=pl.when(pl.col("at").is_null()).then("before").otherwise("after"))
        .select(rows.columns)
    )
