"""An account's names, and what scopes made of them reach."""

from collections.abc import Iterable, Sequence
from copy import copy
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from ad_account.account import Account
from intents.goals import Freeze, Goal, GoalSet, GoalsInForce, Scope
from intents.reach import Reach, reach_all
from intents.readback import read_back
from planner.drafts import Doubt
from planner.retrieval import Shelf

PRODUCT_NAME = pl.coalesce("sku", "asin")
_PRODUCT_COLUMNS = {"skus": "sku", "asins": "asin", "categories": "category"}
_TARGET_COLUMNS = {
    "campaigns": "campaign",
    "portfolios": "portfolio",
    "ad_groups": "ad_group",
    "keywords": "text",
    "target_ids": "target_id",
}


class Directory:
    """A `sort` is a key of a scope, or "products", which stands for SKUs or ASINs as the account has them."""

    def __init__(self, account: Account, brand_terms: Sequence[str], today: date) -> None:
        self.account, self.brand_terms, self.today = account, tuple(brand_terms), today
        self._shelves: dict[str, Shelf] = {}

    def with_terms(self, brand_terms: Sequence[str]) -> Directory:
        other = copy(self)
        other.brand_terms = tuple(brand_terms)
        return other

    def sentence(self, goal: Goal) -> str:
        return read_back(goal, self.account.marketplace)

    def reach(self, what: Goal | Scope) -> Reach:
        goal = Freeze(scope=what) if isinstance(what, Scope) else what
        stated = GoalSet(brand_terms=self.brand_terms, goals=(goal,))
        return reach_all(GoalsInForce(stated, (self.today,)), self.account)[0]

    def alike(self, first: Scope, second: Scope) -> bool:
        """Whether two scopes take in the same targets and products, however they are spelled."""
        one, other = self.reach(first), self.reach(second)
        same_ads = one.by_product != other.by_product or np.array_equal(one.ads, other.ads)
        same_targets = bool(one.targets.any()) and np.array_equal(one.targets, other.targets)
        return first.same_as(second) or (same_ads and same_targets)

    @cached_property
    def products(self) -> pl.DataFrame:
        """Every product that is advertised or in the catalog, with a `name`."""
        listed = pl.concat([self.account.ads.select(self.account.products.columns), self.account.products])
        return listed.with_columns(name=PRODUCT_NAME).unique("name", keep="first", maintain_order=True)

    def products_in(self, scope: Scope) -> pl.DataFrame:
        if scope.same_as(Scope()):
            return self.products
        reach = self.reach(scope)
        groups = self.account.targets.filter(reach.targets)["ad_group_id"]
        ads = self.account.ads.filter(
            reach.ads, reach.by_product or pl.col("ad_group_id").is_in(groups.implode())
        )
        not_advertised = () if scope.exclude else scope.skus
        return self.products.filter(
            pl.col("name").is_in([*ads.select(PRODUCT_NAME).to_series(), *not_advertised])
        )

    def names_in(self, sort: str, scope: Scope) -> set[str]:
        if sort == "products":
            return set(self.products_in(scope)["name"])
        return set(self.account.targets.filter(self.reach(scope).targets)[_TARGET_COLUMNS[sort]].drop_nulls())

    def scope_of(self, sort: str, names: Iterable[str]) -> Scope:
        if sort != "products":
            return Scope.model_validate({sort: sorted(names)})
        chosen = self.products.filter(pl.col("name").is_in(list(names)))
        key = "asin" if chosen["sku"].has_nulls() else "sku"
        if chosen.is_empty() or chosen[key].has_nulls():
            raise Doubt("I cannot put those products in one goal. Would you name them by SKU or by ASIN?")
        return self.scope_of(f"{key}s", set(chosen[key]))

    def shelf(self, sort: str) -> Shelf:
        if sort not in self._shelves:
            self._shelves[sort] = self._stock_shelf(sort)
        return self._shelves[sort]

    def _stock_shelf(self, sort: str) -> Shelf:
        if sort in _TARGET_COLUMNS:
            return Shelf.of_names(self.account.targets[_TARGET_COLUMNS[sort]])
        if sort in _PRODUCT_COLUMNS:
            return Shelf.of_names(self.products[_PRODUCT_COLUMNS[sort]])
        label = pl.concat_str("name", "title", separator=": ", ignore_nulls=True)
        tags = pl.concat_str("sku", "category", "brand", separator=" ", ignore_nulls=True)
        return Shelf(self.products.select("name", "title", label=label, tags=tags))
