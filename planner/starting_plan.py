"""A first set of goals from the catalog, with the figures behind each."""

import polars as pl
from rapidfuzz.distance import OSA

from ad_account.account import Account
from ad_account.columns import fold, folded
from ad_account.records import KEYWORD_MATCH_TYPES
from ad_account.wording import count, listing
from intents.goals import Efficiency, Goal, GoalSet, Liquidate, Protect, Scope, StockGuard
from intents.stock import scarcity
from planner.catalog_facts import (
    BREAK_EVEN,
    COVER,
    LOW_COVER_DAYS,
    SLOW_COVER_DAYS,
    margin_lines,
    some,
    stock_lines,
)
from planner.checking import replaces
from planner.directory import PRODUCT_NAME, Directory

# Ads may take this much of a product's margin. At all of it, they would earn nothing.
_SHARE_OF_MARGIN = 0.75
_BAND_PERCENT, _MOST_SHOWN = 5, 4


def starting_plan(directory: Directory, goals: GoalSet, said: str) -> tuple[GoalSet, list[str]]:
    """The goals with the plan's added, and its reasons. A goal that the user has stated is never replaced."""
    account = directory.account
    advertised = directory.products.filter(
        pl.col("name").is_in(account.ads.select(PRODUCT_NAME).to_series().implode())
    )
    terms = tuple(dict.fromkeys([*goals.brand_terms, *_brand_terms(account)]))
    directory = directory.with_terms(terms)
    proposed: list[Goal] = []
    reasons = []

    if terms and (branded := int(directory.reach(Scope(brand_terms=True)).targets.sum())):
        proposed.append(Protect(scope=Scope(brand_terms=True), said=said))
        reasons.append(
            f"Protect the brand: {count(branded, 'keyword')} hold "
            f"{listing((f'“{term}”' for term in terms), 'or')}."
        )

    slow = advertised.filter(COVER > SLOW_COVER_DAYS, pl.col("price") > pl.col("fees")).sort(
        COVER, descending=True
    )
    if len(slow):
        proposed.append(Liquidate(scope=directory.scope_of("products", slow["name"]), said=said))
        reasons += [
            f"Clear stock that would last over {SLOW_COVER_DAYS} days:",
            *some(stock_lines(slow), _MOST_SHOWN),
        ]

    ceiling = (BREAK_EVEN * 100 * _SHARE_OF_MARGIN / _BAND_PERCENT).round().cast(pl.Int64) * _BAND_PERCENT
    priced = advertised.join(slow, on="name", how="anti").with_columns(ceiling=ceiling).drop_nulls("ceiling")
    for (band,), products in priced.sort("ceiling", "name").group_by("ceiling", maintain_order=True):
        if band > 0:
            scope = directory.scope_of("products", products["name"])
            proposed.append(Efficiency.model_validate({"max_acos": f"{band}%", "scope": scope, "said": said}))
        heading = (
            f"A {band}% ceiling, about three quarters of break-even:"
            if band > 0
            else "Too little margin for any ceiling:"
        )
        reasons += [heading, *some(margin_lines(products, account.marketplace), _MOST_SHOWN)]
    if unpriced := len(advertised) - len(slow) - len(priced):
        reasons.append(
            f"No ceiling for {count(unpriced, 'product')}: import a catalog with price, unit_cost and fees."
        )

    guard = StockGuard(said=said)
    if not scarcity(guard, directory.reach(guard), account).unknown.all():
        low = advertised.filter(COVER < LOW_COVER_DAYS).sort(COVER)
        proposed.append(guard)
        reasons += [
            f"Guard stock under {LOW_COVER_DAYS} days of cover"
            + (":" if len(low) else "; none is that low now."),
            *some(stock_lines(low), _MOST_SHOWN),
        ]

    new = [
        goal
        for goal in proposed
        if directory.reach(goal).targets.any()
        and not any(replaces(goal, old, directory) for old in goals.goals)
    ]
    return GoalSet(brand_terms=terms, goals=(*goals.goals, *new)), [*reasons, ""]


def _brand_terms(account: Account) -> list[str]:
    """The catalog's brands, and the misspellings of them that the account already bids on."""
    brands = sorted(set(fold(*account.products["brand"].drop_nulls())) - {"generic", "unbranded"})
    keywords = account.targets.filter(pl.col("match_type").is_in(KEYWORD_MATCH_TYPES))
    words = keywords.select(
        folded(pl.col("text")).str.split(" ").explode(empty_as_null=False).unique().sort()
    ).to_series()
    titles = " ".join(fold(*account.products["title"].drop_nulls())).split()
    slips = [
        word
        for word in sorted(set(words) - set(titles))
        if any(len(brand) >= 6 and word != f"{brand}s" and OSA.distance(word, brand) == 1 for brand in brands)
    ]
    return brands + slips
