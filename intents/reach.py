"""Which targets and product ads a goal reaches in an account."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Mask, fold, folded
from ad_account.records import KEYWORD_MATCH_TYPES
from intents.goals import PARENT_KEYS, PRODUCT_KEYS, Goal, GoalsInForce, Scope

# The columns in which a scope's names are looked for.
_COLUMNS = {
    "skus": ["sku"],
    "asins": ["asin"],
    "categories": ["category"],
    "portfolios": ["portfolio", "portfolio_id"],
    "campaigns": ["campaign", "campaign_id"],
    "ad_groups": ["ad_group", "ad_group_id"],
    "keywords": ["text"],
    "match_types": ["match_type"],
    "target_ids": ["target_id"],
}


@dataclass(frozen=True, eq=False)
class Reach:
    """A goal, numbered from 1, with masks over the account's targets and product ads."""

    goal: Goal
    number: int
    set_on: date
    targets: Mask
    ads: Mask

    @property
    def since(self) -> date:
        """The first day for which this goal answers."""
        start = self.goal.window and self.goal.window.start
        return max(self.set_on, start or self.set_on)

    @property
    def by_product(self) -> bool:
        """Whether the scope is about product ads rather than single targets."""
        return self.goal.scope.mentions(*PRODUCT_KEYS) and not self.goal.scope.picks_targets


def reach_all(goals: GoalsInForce, account: Account) -> list[Reach]:
    return [
        Reach(
            goal,
            number,
            day,
            targets_in(goal.scope, account, goals.stated.brand_terms),
            ads_in(goal.scope, account),
        )
        for number, (goal, day) in enumerate(zip(goals.stated.goals, goals.set_on, strict=True), start=1)
    ]


def _matching(frame: pl.DataFrame, scope: Scope, keys: Sequence[str]) -> Mask:
    matches = np.ones(len(frame), np.bool_)
    for key, names in scope.named().items():
        if key in keys:
            found = pl.any_horizontal(folded(pl.col(_COLUMNS[key])).is_in(fold(*names))).fill_null(False)
            matches &= frame.select(found).to_series().to_numpy()
    return matches


def targets_in(scope: Scope, account: Account, brand_terms: Sequence[str]) -> Mask:
    inside = _matching(account.targets, scope, [key for key in _COLUMNS if key not in PRODUCT_KEYS])
    if scope.named().keys() & PRODUCT_KEYS:
        # A bid belongs to an ad group, which a product's scope takes whole if it advertises the product.
        advertising = account.ads.filter(_matching(account.ads, scope, PRODUCT_KEYS), "shown")
        inside &= account.among("ad_group_id", advertising["ad_group_id"])
    if scope.brand_terms is not None:
        inside &= branded(account, brand_terms) == scope.brand_terms
    return inside & ~targets_in(scope.exclude, account, brand_terms) if scope.exclude else inside


def ads_in(scope: Scope, account: Account) -> Mask:
    inside = _matching(account.ads, scope, PRODUCT_KEYS)
    if scope.named().keys() & PARENT_KEYS:
        groups = account.targets.filter(_matching(account.targets, scope, PARENT_KEYS))["ad_group_id"]
        inside &= account.ads["ad_group_id"].is_in(groups.implode()).to_numpy()
    return (
        inside & ~ads_in(scope.exclude, account)
        if scope.exclude and not scope.exclude.picks_targets
        else inside
    )


def products_in(scope: Scope, products: pl.DataFrame) -> Mask:
    """For a scope that names nothing but products."""
    inside = _matching(products, scope, PRODUCT_KEYS)
    return inside & ~products_in(scope.exclude, products) if scope.exclude else inside


def branded(account: Account, brand_terms: Sequence[str]) -> Mask:
    """Keywords that hold a brand term."""
    return account.where(
        pl.col("match_type").is_in(KEYWORD_MATCH_TYPES) & holds_brand(pl.col("text"), brand_terms)
    )


def holds_brand(text: pl.Expr, brand_terms: Sequence[str]) -> pl.Expr:
    """A term in Latin letters must stand as a word of its own."""
    edge = r"[^\p{Latin}0-9]"
    terms = "|".join(
        (rf"(^|{edge})" if re.match(r"[a-z0-9]", term) else "")
        + pl.escape_regex(term)
        + (rf"s?($|{edge})" if re.match(r"[a-z0-9]", term[-1]) else "")
        for term in fold(*brand_terms)
        if term
    )
    return folded(text).str.contains(terms) if terms else pl.lit(False)


@dataclass(frozen=True)
class UnknownName:
    key: str
    name: str
    nearest: str | None


def unknown_names(scope: Scope, account: Account) -> list[UnknownName]:
    """The names in a scope that match nothing in the account."""
    unknown = []
    for key, names in scope.named().items():
        if key == "match_types":
            continue
        frames = [account.ads, account.products] if key in PRODUCT_KEYS else [account.targets]
        known = (
            pl.concat([frame[column] for frame in frames for column in _COLUMNS[key]])
            .drop_nulls()
            .unique()
            .sort()
        )
        spelling = dict(zip(pl.select(folded(pl.lit(known))).to_series(), known, strict=True))
        for name, plain in zip(names, fold(*names), strict=True):
            if plain not in spelling:
                near = get_close_matches(plain, list(spelling)[:20_000], n=1)
                unknown.append(UnknownName(key, name, spelling[near[0]] if near else None))
    return unknown + (unknown_names(scope.exclude, account) if scope.exclude else [])
