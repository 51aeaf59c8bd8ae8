"""The filters that judge what a sheet creates: keywords, targets, negatives and campaigns."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import folded
from ad_account.marketplaces import MICROS
from ad_account.records import KEYWORD_MATCH_TYPES, NEGATIVES
from ad_account.sheet_rows import HIGHEST_PERCENT, KEY, sheet_rows
from filters.verdicts import Breach
from intents.bounds import bid_limits
from intents.goals import Freeze, Pause, Protect, StockGuard
from intents.newcomers import as_if_created
from intents.plan import STALE_AFTER_DAYS, Plan
from intents.reach import holds_brand
from intents.rules import Rule
from intents.stock import scarcity

_LONGEST_KEYWORD, _MOST_WORDS, _MOST_WORDS_NEGATED = 80, 10, 4


def negatives_of(account: Account) -> pl.DataFrame:
    """Every negative that a sheet has shown and none has shown archived."""
    listed = (sheet.negatives for sheet in account.sheets if sheet.negatives is not None)
    newest = pl.concat([pl.DataFrame(schema=NEGATIVES), *listed]).unique("negative_id", keep="last")
    return newest.filter(pl.col("state") != "archived")


def is_own(plan: Plan, text: pl.Expr) -> pl.Expr:
    """Whether a term or expression names the advertiser's brand, or one of its products by ASIN."""
    account = plan.account
    brands = [*plan.brand_terms, *account.products["brand"].drop_nulls().unique().sort()]
    asins = (
        pl.concat([account.ads["asin"], account.products["asin"]]).str.to_lowercase().drop_nulls().implode()
    )
    return holds_brand(text, brands) | folded(text).str.extract(r'^(?:asin=")?(\w+)"?$').is_in(
        asins
    ).fill_null(False)


def judge_creations(plan: Plan, sheet: pl.DataFrame) -> Iterator[Breach]:
    """`sheet` holds `SHEET_ROWS`. Those that create something are judged."""
    account, market = plan.account, plan.account.marketplace
    rows, entity, value = sheet.filter(operation="create"), pl.col("entity"), pl.col("value")
    if rows.is_empty():
        return
    yield Breach(Rule.STALE_DATA, rows.filter(plan.data_age > STALE_AFTER_DAYS))
    yield Breach(Rule.PARTIAL_DATA, rows.filter(bool(account.sheets[-1].download_errors)))

    def unknown(parent: str, key: str) -> pl.Expr:
        listed = [account.targets[key], account.ads[key], rows.filter(entity=parent)[key]]
        return ~pl.col(key).is_in(pl.concat(listed).implode()).fill_null(False)

    in_a_group = entity.is_in(["target", "ad"]) | pl.col("ad_group_id").is_not_null()
    orphans = unknown("campaign", "campaign_id") | (in_a_group & unknown("ad_group", "ad_group_id"))
    yield Breach(
        Rule.UNKNOWN_TARGET,
        rows.filter(orphans),
        detail="its campaign or ad group is in no imported bulk sheet",
    )
    yield Breach(Rule.DUPLICATE, _duplicates(account, rows))

    words = pl.col("text").str.count_matches(r"\S+")
    most = pl.when(entity="negative", match_type="phrase").then(_MOST_WORDS_NEGATED).otherwise(_MOST_WORDS)
    too_long = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES) & (
        (words > most) | (pl.col("text").str.len_chars() > _LONGEST_KEYWORD)
    )
    blank = pl.col("text").is_null() | pl.col("match_type").is_null()
    yield Breach(Rule.KEYWORD_TEXT, rows.filter(entity.is_in(["target", "negative"]), too_long | blank))
    yield Breach(Rule.BRAND_TERM, rows.filter(is_own(plan, pl.col("text")), entity="negative"))
    yield Breach(
        Rule.BUDGET_RANGE,
        rows.filter(~value.is_between(market.min_budget, market.max_budget), entity="campaign"),
    )
    yield Breach(Rule.PLACEMENT_RANGE, rows.filter(~value.is_between(0, HIGHEST_PERCENT), entity="placement"))
    yield from _negatives(plan, rows.filter(entity="negative"))
    yield from _bids(plan, rows.filter(entity.is_in(["target", "ad_group"]), ~orphans), sheet)


def _duplicates(account: Account, rows: pl.DataFrame) -> pl.DataFrame:
    live = pl.col("state") != "archived"
    parts = [
        account.targets.filter(live).select("ad_group_id", "match_type", "text", entity=pl.lit("target")),
        account.ads.filter(live).select("ad_group_id", "sku", "asin", entity=pl.lit("ad")),
        negatives_of(account).with_columns(entity=pl.lit("negative")),
    ]
    existing = sheet_rows(*parts).select(KEY)
    names = pl.concat(
        sheet.campaigns.filter(pl.col("campaign_state") != "archived")["campaign"] for sheet in account.sheets
    )
    same_name = (pl.col("entity") == "campaign") & folded(pl.col("campaign")).is_in(
        pl.select(folded(pl.lit(names))).to_series().implode()
    )
    return pl.concat([rows.join(existing, on=KEY, how="semi"), rows.filter(same_name)])


def _negatives(plan: Plan, rows: pl.DataFrame) -> Iterator[Breach]:
    """A negative takes traffic from the targets beside it that could have matched its words."""
    for rule, reaches in [(Rule.FREEZE, plan.of(Freeze)), (Rule.PROTECT, plan.of(Protect))]:
        for _, reach in reaches:
            held = plan.account.targets.filter(reach.targets).select(
                "campaign_id",
                group="ad_group_id",
                only=pl.when(match_type="exact").then(folded(pl.col("text"))),
            )
            beside = rows.join(held.unique(), on="campaign_id").filter(
                (pl.col("group") == pl.col("ad_group_id")).fill_null(True),
                pl.col("only").str.contains(folded(pl.col("text")), literal=True).fill_null(True)
                | (rule == Rule.FREEZE),
            )
            yield Breach(rule, beside, reach)


def _bids(plan: Plan, rows: pl.DataFrame, sheet: pl.DataFrame) -> Iterator[Breach]:
    """New targets, and new ad groups, whose default bid is that of the targets that Amazon adds to them."""
    if rows.is_empty():
        return
    future = as_if_created(plan, rows.with_columns(pl.col("match_type").fill_null("auto")), sheet)
    account, market = future.account, plan.account.marketplace
    bids = account.floats("bid")
    yield Breach(Rule.BID_PRECISION, rows.filter(pl.col("value") % market.tick != 0))
    yield Breach(
        Rule.MARKETPLACE_BID, rows.filter(~pl.col("value").is_between(market.min_bid, market.max_bid))
    )
    yield Breach(Rule.CAMPAIGN_BUDGET, rows.filter(bids > account.floats("daily_budget")))
    for bound in bid_limits(future):
        broken = bound.targets & ((bids < bound.floor()) | (bids > bound.ceiling()))
        limit = np.where(bids > bound.ceiling(), bound.ceiling(), bound.floor()) / MICROS
        yield Breach(bound.rule, rows.with_columns(limit=limit).filter(broken), bound.reach)
    spends = account.where((pl.col("state") == "enabled") & (pl.col("campaign_state") == "enabled"))
    yield Breach(Rule.OUT_OF_STOCK, rows.filter(spends & account.where(pl.col("out_of_stock"))))
    for _, reach in future.of(Freeze):
        yield Breach(Rule.FREEZE, rows.filter(reach.targets), reach)
    for _, reach in future.of(Pause):
        yield Breach(Rule.PAUSE, rows.filter(reach.targets & spends), reach)
    for guard, reach in future.of(StockGuard):
        yield Breach(Rule.STOCK_GUARD, rows.filter(scarcity(guard, reach, account).low & spends), reach)
