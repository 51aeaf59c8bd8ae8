"""Rows of a run as Amazon's requests, set against what is live, and its replies item by item."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from ad_account.columns import folded
from ad_account.marketplaces import MICROS
from ad_account.records import KEYWORD_MATCH_TYPES
from bidwright.ads_api import entities, expressions
from bidwright.ads_api.client import Client, understanding
from bidwright.ads_api.entities import AD_GROUPS, ADS, CAMPAIGNS, KEYWORDS, TARGETS, Resource
from bidwright.ads_api.ledger import READ_BACK, shows

_IS_KEYWORD, _IN_GROUP = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES), pl.col("ad_group_id").is_not_null()
_ENTITY = pl.col("entity")
# Which rows go where, parents first.
DESTINATIONS: dict[Resource, pl.Expr] = {
    CAMPAIGNS: _ENTITY == "campaign",
    AD_GROUPS: _ENTITY == "ad_group",
    ADS: _ENTITY == "ad",
    KEYWORDS: (_ENTITY == "target") & _IS_KEYWORD,
    TARGETS: (_ENTITY == "target") & ~_IS_KEYWORD,
    entities.NEGATIVE_KEYWORDS: (_ENTITY == "negative") & _IS_KEYWORD & _IN_GROUP,
    entities.NEGATIVE_TARGETS: (_ENTITY == "negative") & ~_IS_KEYWORD & _IN_GROUP,
    entities.CAMPAIGN_NEGATIVE_KEYWORDS: (_ENTITY == "negative") & _IS_KEYWORD & ~_IN_GROUP,
    entities.CAMPAIGN_NEGATIVE_TARGETS: (_ENTITY == "negative") & ~_IS_KEYWORD & ~_IN_GROUP,
}
_STRATEGIES, _PLACEMENTS = (
    {ours: theirs for theirs, ours in each.items()} for each in (entities.STRATEGIES, entities.PLACEMENTS)
)
_FOUND = ["found", "found_state", "amazon_id", "bidding"]


def compared(client: Client, resource: Resource, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of one kind with what Amazon has now. Those that should still be sent are `queued`.

    `doubted` marks a row that may have been sent before.
    """
    creating = rows["operation"][0] == "create"
    key, live = _created(client, resource, rows) if creating else _updated(client, resource, rows)
    live = live.select("key", "bidding", found="value", found_state="state", amazon_id="id").unique("key")
    rows = (
        rows.drop(_FOUND)
        .with_columns(key=key)
        .join(live, on="key", how="left", maintain_order="left")
        .drop("key")
    )
    exists, state = pl.col("amazon_id").is_not_null(), pl.col("found_state")
    done = exists if creating else exists & shows("value", "state") & (state != "archived")
    untouched = pl.col("old_value").is_null() | pl.col("found").eq_missing(pl.col("old_value"))
    cases: list[tuple[pl.Expr, str, str | pl.Expr | None]] = [
        (done & pl.col("doubted"), "applied", READ_BACK),
        (done & creating & (resource is CAMPAIGNS), "skipped", "a campaign of this name exists already"),
        (done, "in_force", None),
        (pl.lit(creating), "queued", pl.col("note")),
        (~exists | (state == "archived"), "skipped", "Amazon has archived it, or no longer lists it"),
        (~untouched, "skipped", "it was changed at Amazon since the run"),
        (state != pl.col("old_state"), "skipped", pl.format("it was {} at Amazon since the run", state)),
        (pl.lit(True), "queued", pl.col("note")),
    ]
    case = pl.coalesce(
        pl.when(test).then(
            pl.struct(
                outcome=pl.lit(outcome), note=note if isinstance(note, pl.Expr) else pl.lit(note, pl.String)
            )
        )
        for test, outcome, note in cases
    )
    return rows.with_columns(case.struct.unnest())


def _updated(client: Client, resource: Resource, rows: pl.DataFrame) -> tuple[pl.Expr, pl.DataFrame]:
    if rows["entity"][0] == "placement":
        campaigns = entities.list_some(client, CAMPAIGNS, rows["campaign_id"].to_list())
        live = (
            entities.adjustments_of(campaigns).join(campaigns, on="campaign_id").with_columns(value="percent")
        )
        return pl.concat_str("campaign_id", "text"), live.with_columns(
            key=pl.concat_str("campaign_id", "placement")
        )
    live = entities.list_some(client, resource, rows["id"].to_list())
    if resource in (KEYWORDS, TARGETS):
        heirs = live.filter(pl.col("value").is_null())["ad_group_id"].to_list()
        live = entities.with_default_bids(live, entities.list_some(client, AD_GROUPS, heirs))
    return pl.col("id"), live.with_columns(key="id")


def _created(client: Client, resource: Resource, rows: pl.DataFrame) -> tuple[pl.Expr, pl.DataFrame]:
    """What is created has no id yet, so it is looked for by its parent and its words."""
    if resource is CAMPAIGNS:
        live, parent, own = entities.list_all(client, CAMPAIGNS), pl.lit(""), pl.col("campaign")
    else:
        live = entities.list_some(client, resource, rows["campaign_id"].to_list(), of_campaigns=True)
        parent, own = pl.col("campaign_id"), pl.col("ad_group")
    words = pl.col("text")
    if resource not in (CAMPAIGNS, AD_GROUPS):
        parent = pl.coalesce("ad_group_id", "campaign_id")
        own = words = pl.coalesce(
            pl.concat_str("match_type", "text") if resource is not ADS else None, "sku", "asin"
        )
    live = live.filter(pl.col("state") != "archived").with_columns(
        key=folded(pl.concat_str(parent, words, separator="/"))
    )
    return folded(pl.concat_str(parent, own, separator="/")), live


def items_for(resource: Resource, rows: pl.DataFrame) -> tuple[list[dict[str, Any]], pl.DataFrame]:
    """A request's items, and the rows, each with the `index` of its item. Values are absolute."""
    if rows["entity"][0] != "placement":
        build = _creation if rows["operation"][0] == "create" else _update
        return [build(resource, row) for row in rows.iter_rows(named=True)], rows.with_columns(
            index=pl.int_range(pl.len())
        )
    groups = rows.partition_by("campaign_id")
    return list(map(_bidding, groups)), pl.concat(
        each.with_columns(index=pl.lit(index, pl.Int64)) for index, each in enumerate(groups)
    )


def _amount(resource: Resource, micros: int) -> dict[str, Any]:
    if resource is CAMPAIGNS:
        return {"budget": {"budget": micros / MICROS, "budgetType": "DAILY"}}
    return {"defaultBid" if resource is AD_GROUPS else "bid": micros / MICROS}


def _update(resource: Resource, row: dict[str, Any]) -> dict[str, Any]:
    """Only what changes, so that nothing else can be put back to an older value."""
    amount = {} if row["value"] in (None, row["old_value"]) else _amount(resource, row["value"])
    return {resource.id: row["id"], **amount, **({"state": row["state"].upper()} if row["state"] else {})}


def _creation(resource: Resource, row: dict[str, Any]) -> dict[str, Any]:
    item = {
        "state": (row["state"] or "enabled").upper(),
        **(_amount(resource, row["value"]) if row["value"] else {}),
    }
    if resource is CAMPAIGNS:
        bidding = {"strategy": _STRATEGIES[row["strategy"]]}
        return item | {
            "name": row["campaign"],
            "targetingType": row["match_type"].upper(),
            "dynamicBidding": bidding,
        }
    item["campaignId"] = row["campaign_id"]
    if resource is AD_GROUPS:
        return item | {"name": row["ad_group"]}
    item |= {"adGroupId": row["ad_group_id"]} if row["ad_group_id"] else {}
    if resource is ADS:
        return item | ({"sku": row["sku"]} if row["sku"] else {"asin": row["asin"]})
    if row["match_type"] in KEYWORD_MATCH_TYPES:
        return item | {
            "keywordText": row["text"],
            "matchType": "NEGATIVE_" * (resource is not KEYWORDS) + row["match_type"].upper(),
        }
    return (
        item
        | {"expression": expressions.as_predicates(row["text"])}
        | ({"expressionType": "MANUAL"} if resource is TARGETS else {})
    )


def _bidding(rows: pl.DataFrame) -> dict[str, Any]:
    """A campaign's adjustments are one value, so those that stay are sent again as they are now."""
    bidding = json.loads(rows["bidding"][0])
    percents = {
        each["placement"]: each.get("percentage") or 0 for each in bidding.get("placementBidding") or []
    }
    percents |= {_PLACEMENTS[name]: percent for name, percent in rows.select("text", "value").iter_rows()}
    if bidding.get("strategy") not in entities.STRATEGIES:
        bidding.pop("strategy", None)
    placed = [{"placement": name, "percentage": percent} for name, percent in percents.items()]
    return {"campaignId": rows["campaign_id"][0], "dynamicBidding": bidding | {"placementBidding": placed}}


def answered(client: Client, resource: Resource, rows: pl.DataFrame, reply: Any) -> pl.DataFrame:
    """Rows with what a 207 says of their items. One that it does not mention is `unknown`."""
    with understanding(f"reply about {resource.name}"):
        said = list(_answers(client, resource, reply.get(resource.key) or reply))
        schema = {"index": pl.Int64, **dict.fromkeys(("outcome", "note", "amazon_id"), pl.String)}
        answers = pl.DataFrame(said, schema, orient="row").unique("index", keep="last")
    rows = rows.with_columns(outcome=pl.lit("unknown"), note=pl.lit("Amazon's reply left it out", pl.String))
    applied = pl.col("outcome") == "applied"
    rows = rows.update(answers, on="index").with_columns(
        note=pl.when(~applied).then("note"),
        found=pl.when(applied).then("value").otherwise("found"),
        found_state=pl.coalesce(pl.when(applied).then("state"), "found_state"),
    )
    # What lies within something new needs its id, which reading back will give.
    nameless = applied & pl.col("amazon_id").is_null()
    return rows.with_columns(outcome=pl.when(nameless).then(pl.lit("unknown")).otherwise("outcome")).drop(
        "index"
    )


def _answers(
    client: Client, resource: Resource, results: dict[str, Any]
) -> Iterator[tuple[int, str, str | None, str | None]]:
    for each in results.get("success") or []:
        ids = (value for name, value in each.items() if name.endswith("Id") and value)
        given = each.get(resource.id) or next(ids, None)
        yield int(each["index"]), "applied", None, given and str(given)
    for each in results.get("error") or []:
        reasons, words = [], []
        for error in each.get("errors") or []:
            for detail in [
                value for value in (error.get("errorValue") or {}).values() if isinstance(value, dict)
            ] or [error]:
                reasons.append(str(detail.get("reason") or error.get("errorType") or error.get("code")))
                words.append(": ".join(filter(None, [reasons[-1], detail.get("message")])))
        outcome = (
            "unknown" if "INTERNAL_ERROR" in reasons else "queued" if "THROTTLED" in reasons else "failed"
        )
        yield (
            int(each["index"]),
            outcome,
            f"Amazon refused it ({client.without_secrets('; '.join(words)) or 'no reason given'})",
            None,
        )
