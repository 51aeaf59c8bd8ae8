"""Search terms worth a keyword of their own, and terms not worth their clicks."""

import numpy as np
import polars as pl
import torch

from ad_account import breakdowns
from ad_account.clusters import shared_words
from ad_account.columns import Floats, divide, folded
from ad_account.marketplaces import MICROS
from ad_account.sheet_rows import sheet_rows
from ad_account.wording import count, percent
from bidwright.suggestions.campaigns import offer_homes
from bidwright.suggestions.new_bids import within_limits
from bidwright.suggestions.offers import MOST_OF_A_KIND, Offers, together
from controller.front import Controller, Proposal
from controller.terms import chance_below, infer_terms
from filters.creations import is_own, negatives_of
from intents.plan import Plan
from intents.worth import worth_of

# How sure the posterior must be that a term loses money, or earns it.
_SURE_TO_NEGATE, _SURE_TO_HARVEST = 0.55, 0.8
# A negative is for good, so its term must also convert at under this share of its neighbours' rate,
# and its own orders must fall as far short of breaking even.
_CLEARLY_WORSE = 0.7
# Whatever its words suggest, a term is given this many clicks, and this share of what an order is worth.
_FEWEST_CLICKS, _LEAST_TRIAL, _FEWEST_ORDERS = 8, 0.5, 3
_ASIN = r"^(b0[a-z0-9]{8}|[0-9]{9}[0-9x])$"
# Amazon takes few marks in a keyword, and none at its ends.
_WRITABLE = r"^[\p{L}\p{N}]([\p{L}\p{M}\p{N} &'+]|\b[.\-]\b)*$"
_IS_ASIN, _TERM = pl.col("term").str.contains(_ASIN), pl.col("term")


def believed_terms(plan: Plan, controller: Controller, proposal: Proposal) -> pl.DataFrame:
    """One row for each term in each ad group, with its totals, its posterior and what its clicks are worth.

    `row` is the target that bought most of its clicks. `even` is the rate at which a click pays for itself.
    """
    account = plan.account
    rows = breakdowns.search_terms(account).filter(pl.col("clicks") > 0, pl.col("detail") != "*")
    if rows.is_empty() or (terms := _by_ad_group(plan, rows)).is_empty():
        return pl.DataFrame()
    row, beliefs = terms["row"].to_numpy(), controller.beliefs()
    groups = [
        np.unique(each, return_inverse=True)[1]
        for each in (row, account.groups("ad_group_id")[row], account.groups("product")[row])
    ]
    clusters = shared_words(terms["term"], terms.select(~_IS_ASIN).to_series())
    rate, deviation, usual = infer_terms(
        torch.tensor(terms["orders"].to_numpy(), dtype=torch.float32),
        torch.tensor(terms["arrived"].to_numpy(), dtype=torch.float32),
        [torch.tensor(each) for each in groups],
        torch.tensor(np.column_stack([1 + terms.select(_IS_ASIN).to_series().to_numpy(), clusters])),
        float(beliefs["conversion"][row].mean()),
    )
    order_worth = divide(proposal.click_value, beliefs["conversion"], np.nan)[row]
    even = divide((terms["spend"] / terms["clicks"]).to_numpy(), order_worth, np.inf)

    def below(level: Floats) -> Floats:
        return chance_below(rate, deviation, torch.tensor(np.minimum(level, 1), dtype=torch.float32)).numpy()

    clearly_worse: Floats = (_CLEARLY_WORSE * usual).numpy()
    return terms.with_columns(
        rate=rate.numpy(),
        even=even,
        order_worth=order_worth,
        order_value=beliefs["order_value"][row],
        # A term no worse than its target's others is not at fault: the bid is, and the run sees to that.
        losing=below(np.minimum(even, clearly_worse)),
        earning=1 - below(even),
    ).filter(pl.Series((worth_of(plan).has_objective & plan.running)[row]))


def _by_ad_group(plan: Plan, rows: pl.DataFrame) -> pl.DataFrame:
    targets = plan.account.targets.with_row_index("row")
    # A report may call an auto target “*”, and then only its ad group is known.
    busiest = (
        targets.filter(pl.col("match_type") != "exact")
        .sort("clicks", "row")
        .unique("ad_group_id", keep="last")
    )
    by_name = busiest.group_by("campaign_id", name=folded(pl.col("ad_group"))).agg(
        by_name=pl.col("row").min()
    )
    rows = (
        rows.with_columns(name=folded(pl.col("ad_group")))
        .join(by_name, on=["campaign_id", "name"], how="left")
        .join(busiest.select("ad_group_id", by_id="row"), on="ad_group_id", how="left")
        .with_columns(row=pl.coalesce("row", "by_id", "by_name"))
        .drop("ad_group_id")
        .join(targets.select("row", "ad_group_id"), on="row")
    )
    days = (pl.col("end").max() - pl.col("start").min()).dt.total_days() + 1
    terms = (
        rows.with_columns(days=days.over("campaign_id"))
        .sort("clicks", "row")
        .group_by("ad_group_id", term=folded(pl.col("detail")))
        .agg(
            pl.col("clicks", "orders").sum(),
            pl.col("days").first(),
            pl.col("row").last(),
            arrived=(pl.col("clicks") * pl.col("arrived")).sum().round(6),
            spend=pl.col("spend").sum() / MICROS,
        )
    )
    parents = targets.select(
        "row",
        "campaign_id",
        "campaign",
        "ad_group",
        "product",
        "uplift",
        parent="match_type",
        parent_text=folded(pl.col("text")),
    )
    return terms.join(parents, on="row").sort("ad_group_id", "term")


def offer_terms(plan: Plan, terms: pl.DataFrame) -> Offers:
    """`terms` are from `believed_terms`."""
    if terms.is_empty():
        return Offers()
    writable = (
        _TERM.str.contains(_WRITABLE) & (_TERM.str.len_chars() <= 80) & (_TERM.str.count_matches(" ") < 10)
    )
    terms = terms.filter(writable, pl.col("parent") != "exact").with_columns(
        text=pl.when(_IS_ASIN).then('asin="' + _TERM.str.to_uppercase() + '"').otherwise(_TERM),
        match_type=pl.when(_IS_ASIN).then(pl.lit("product")).otherwise(pl.lit("exact")),
    )
    return together([_negations(plan, terms), _harvests(plan, terms)])


def _not_yet_negated(plan: Plan, terms: pl.DataFrame) -> pl.DataFrame:
    negatives = negatives_of(plan.account).select(
        "campaign_id", group="ad_group_id", sort="match_type", words=folded(pl.col("text"))
    )
    own = folded(pl.col("text"))
    within = (" " + own + " ").str.contains(" " + pl.col("words") + " ", literal=True)
    covered = terms.join(negatives, on="campaign_id").filter(
        (pl.col("group") == pl.col("ad_group_id")).fill_null(True),
        pl.when(sort="phrase").then(within).otherwise(own == pl.col("words")),
    )
    return terms.join(covered, on=["ad_group_id", "term"], how="anti")


def _live_targets(plan: Plan) -> pl.DataFrame:
    return plan.account.targets.filter(pl.col("state") != "archived").with_columns(
        same=folded(pl.col("text"))
    )


def _evidence(term: dict[str, float]) -> str:
    return f"{count(int(term['orders']), 'order')} in {count(int(term['clicks']), 'click')}"


def _negations(plan: Plan, terms: pl.DataFrame) -> Offers:
    # An ad group takes negatives of its own sort, and a term that is one of its keywords has a bid to lower.
    fitting = (pl.col("parent") == "auto") | ((pl.col("parent") == "product") == _IS_ASIN)
    loss = (pl.col("spend") - pl.col("clicks") * pl.col("rate") * pl.col("order_worth")) / pl.col("days")
    losing = terms.filter(
        fitting,
        pl.col("losing") >= _SURE_TO_NEGATE,
        pl.col("clicks") >= _FEWEST_CLICKS,
        pl.col("orders") < _CLEARLY_WORSE * pl.col("even") * pl.col("arrived"),
        pl.col("spend") >= _LEAST_TRIAL * pl.col("order_worth"),
        loss > 0,
    )
    losing = losing.with_columns(same=folded(pl.col("text")), loss=loss).join(
        _live_targets(plan), on=["ad_group_id", "same"], how="anti"
    )
    chosen = _largest(plan, _not_yet_negated(plan, losing), "negative", "loss")
    money = plan.account.marketplace.money
    reasons = [
        f"{_evidence(term)} for {money(term['spend'])}; it converts at about "
        f"{percent(term['rate'])} and needs "
        f"{percent(min(term['even'], 1))}, so it is "
        f"{min(1 - term['earning'], 0.99):.0%} likely to cost more than it is worth"
        for term in chosen.iter_rows(named=True)
    ]
    summary = chosen.with_columns(
        kind=pl.lit("negatives"),
        change=pl.format("Negate “{}” in ad group “{}”", "term", "ad_group"),
        reason=pl.Series(reasons, dtype=pl.String),
        spend=-pl.col("spend") / pl.col("days"),
        sales=-pl.col("clicks") * pl.col("rate") * pl.col("order_value") / pl.col("days"),
    )
    return Offers(summary, _rows(chosen, "negative"))


def _rows(terms: pl.DataFrame, entity: str) -> pl.DataFrame:
    named = terms.select(
        "campaign_id", "ad_group_id", "campaign", "ad_group", "text", "match_type", pl.col("^value$")
    )
    rows = sheet_rows(
        named.with_columns(entity=pl.lit(entity), operation=pl.lit("create"), state=pl.lit("enabled"))
    )
    return rows.with_columns(key=entity + "/" + pl.col("id"))


def _largest(plan: Plan, terms: pl.DataFrame, entity: str, by: str) -> pl.DataFrame:
    """The terms with most at stake, each with its `key`, less those that an earlier sheet of ours created."""
    rows = _rows(terms, entity)
    keyed = terms.with_columns(key=rows["key"]).filter(
        ~rows["id"].is_in(plan.account.created_unseen.implode())
    )
    return keyed.sort(by, "key", descending=True).head(MOST_OF_A_KIND)


def _homes(plan: Plan) -> pl.DataFrame:
    """For each product, the running manual ad group that best suits a keyword, and a product target.

    One that mostly defends the brand is no home for other words.
    """
    targets = plan.account.targets.filter(plan.running & plan.account.listed, pl.col("match_type") != "auto")
    of_products = (pl.col("match_type") == "product") & ~pl.col("text").str.starts_with("keyword-group")
    groups = targets.group_by("campaign_id", "ad_group_id", "campaign", "ad_group", "product", "uplift").agg(
        pl.col("clicks").sum(),
        for_asins=of_products.any(),
        exact=(pl.col("match_type") == "exact").mean(),
        own=is_own(plan, pl.col("text")).mean(),
    )
    return (
        groups.filter(pl.col("own") < 0.5)
        .drop("own")
        .sort("exact", "clicks", "ad_group_id")
        .unique(["product", "for_asins"], keep="last")
        .drop("exact", "clicks")
    )


def _harvests(plan: Plan, terms: pl.DataFrame) -> Offers:
    earning = terms.filter(
        pl.col("earning") >= _SURE_TO_HARVEST,
        pl.col("orders") >= _FEWEST_ORDERS,
        pl.col("clicks") >= _FEWEST_ORDERS,
        ~is_own(plan, _TERM),
    )
    # Whatever sells the same product on the same words already would only be bid against.
    ads = plan.account.ads.select("ad_group_id", product=pl.coalesce("sku", "asin"))
    owned = (
        _live_targets(plan)
        .filter(pl.col("match_type").is_in(["exact", "product"]))
        .select("ad_group_id", "same")
        .join(ads, on="ad_group_id")
    )
    earning = (
        earning.with_columns(same=folded(pl.col("text")), for_asins=_IS_ASIN)
        .join(owned, on=["product", "same"], how="anti")
        .sort("orders", "clicks", "ad_group_id")
        .unique(["product", "term"], keep="last")
        .rename({"campaign": "source"})
        # It starts where its clicks were bought, so traffic moves at its price and totals stay as forecast.
        .with_columns(
            paid=MICROS
            * pl.min_horizontal(pl.col("spend") / pl.col("clicks"), pl.col("rate") * pl.col("order_worth"))
        )
        .drop("campaign_id", "ad_group_id", "ad_group", "uplift")
        .join(_homes(plan), on=["product", "for_asins"], how="left")
    )
    homeless = earning.filter(pl.col("campaign_id").is_null(), ~pl.col("for_asins"))
    return together([_into_ad_groups(plan, earning.drop_nulls("campaign_id")), *offer_homes(plan, homeless)])


def _into_ad_groups(plan: Plan, earning: pl.DataFrame) -> Offers:
    earning = _not_yet_negated(plan, earning).with_columns(
        sold=pl.col("clicks") * pl.col("rate") * pl.col("order_value") / pl.col("days")
    )
    chosen = _largest(plan, earning, "target", "sold")
    if chosen.is_empty():
        return Offers()
    chosen = chosen.with_columns(value=(pl.col("paid") / pl.col("uplift")).cast(pl.Int64))
    rows = within_limits(plan, _rows(chosen, "target"))
    money = plan.account.marketplace.money
    changes, reasons = zip(
        *(
            (
                f"Add “{term['term']}” to ad group “{term['ad_group']}” as "
                f"{'a product target' if term['for_asins'] else 'an exact keyword'} at {money(bid / MICROS)}",
                f"{_evidence(term)} in “{term['source']}”; it converts at about "
                f"{percent(term['rate'])} and needs "
                f"{percent(term['even'])}, so it deserves a bid of its own",
            )
            for term, bid in zip(chosen.iter_rows(named=True), rows["value"], strict=True)
        ),
        strict=True,
    )
    summary = chosen.with_columns(
        kind=pl.lit("keywords"), change=pl.Series(changes), reason=pl.Series(reasons), spend=0.0, sales=0.0
    )
    return Offers(summary, rows)
