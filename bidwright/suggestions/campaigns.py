"""Paused campaigns for catalog products that have no ads: the planner's structure, the controller's bids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from ad_account.columns import divide, folded
from ad_account.marketplaces import MICROS
from ad_account.records import SALES_ROWS, ProductReport
from ad_account.sheet_rows import sheet_rows
from ad_account.wording import count, listing, percent
from bidwright.suggestions.new_bids import within_limits
from bidwright.suggestions.offers import MOST_OF_A_KIND, Offers, together
from controller.front import Controller, Proposal
from intents.plan import Plan
from intents.worth import worth_of
from planner.structures import DraftCampaign, draft_campaigns, harvest_campaign

_MOST_PRODUCTS = 10
# An untried product starts under what its neighbours convert at, and with a budget for so many clicks.
_CAUTION, _CLICKS_A_DAY = 0.8, 15
_SHARE_OF_BID = {"exact": 1.0, "phrase": 0.85, "auto": 0.75}


def unadvertised(plan: Plan) -> pl.DataFrame:
    """Catalog products that can be sold and that no ad has been seen for, the best sellers first."""
    account = plan.account
    ads = account.ads.filter(pl.col("state") != "archived")
    reported = [report.rows["detail"] for report in account.breakdowns if isinstance(report, ProductReport)]
    seen = (
        pl.concat([ads["sku"], ads["asin"], *reported])
        .drop_nulls()
        .to_frame("name")
        .select(folded(pl.col("name")))
        .to_series()
        .implode()
    )
    key = "sku" if _by_sku(plan) else "asin"
    # A Business Report without dates gives no units a day, but still tells what sells.
    sold = pl.concat([pl.DataFrame(schema=SALES_ROWS), *(report.rows for report in account.sales[-1:])])
    return (
        account.products.join(sold.group_by("asin").agg(pl.col("sales").sum()), on="asin", how="left")
        .filter(
            ~pl.any_horizontal(folded(pl.col("sku", "asin")).is_in(seen).fill_null(False)),
            pl.col(key).is_not_null(),
            pl.col("price") > 0,
            (pl.col("stock") > 0).fill_null(True),
        )
        .with_columns(name=key)
        .sort(
            pl.col("units_per_day") * pl.col("price"),
            "sales",
            "name",
            descending=[True, True, False],
            nulls_last=True,
        )
        .filter(pl.coalesce("asin", "sku").is_first_distinct())
    )


def offer_campaigns(plan: Plan, controller: Controller, proposal: Proposal) -> Offers:
    account = plan.account
    if not account.sheets[-1].ads.height or (products := unadvertised(plan)).is_empty():
        return Offers()
    beliefs, outlook = controller.beliefs(), controller.outlook(account.bids, plan.running)
    if not outlook.clicks.sum() > 0 or not plan.history.total("sales").sum() > 0:
        return Offers()
    # Without an objective, the account's present ACOS is the only sign of what a sale may cost.
    acos = float(outlook.spend.sum() / outlook.sales.sum())
    worth = divide(proposal.click_value, beliefs["conversion"] * beliefs["order_value"], acos)
    worth = np.where(worth_of(plan).has_objective & np.isfinite(worth), worth, acos)
    brands = [*plan.brand_terms, *account.products["brand"].drop_nulls().unique().sort()]
    offers, taken = [], set[str]()
    for product in products.head(_MOST_PRODUCTS + len(account.created_unseen)).iter_rows(named=True):
        drafts = draft_campaigns(product["name"], product["title"], brands, taken)
        taken |= {text for draft in drafts for group in draft.ad_groups for text in group.keywords}
        if not account.created_unseen.is_in([draft.name for draft in drafts]).any():
            alike = account.among(
                "ad_group_id",
                account.ads.filter(pl.col("category") == pl.lit(product["category"], pl.String))[
                    "ad_group_id"
                ],
            )
            weight = outlook.clicks * (alike if (outlook.clicks * alike).sum() > 0 else 1)
            figures = (beliefs["conversion"], worth, divide(outlook.spend, outlook.clicks))
            offers.append(
                _offer(plan, product, drafts, *(float(np.average(each, weights=weight)) for each in figures))
            )
        if len(offers) == _MOST_PRODUCTS:
            break
    return together(offer for offer in offers if offer)


def _offer(
    plan: Plan,
    product: dict[str, Any],
    drafts: list[DraftCampaign],
    rate: float,
    share: float,
    usual_click: float,
) -> Offers | None:
    """`share` is what the goals would pay of a sale, and `usual_click` what such products pay a click."""
    market, price = plan.account.marketplace, product["price"] / MICROS
    if product["unit_cost"] is not None and product["fees"] is not None:
        share = min(share, 1 - (product["unit_cost"] + product["fees"]) / product["price"])
    bid = min(_CAUTION * rate * price * share, usual_click) * MICROS
    if bid < market.min_bid:
        return None
    key = f"campaigns/{product['name']}"
    rows = _created(plan, key, drafts, product["name"], int(bid))
    budget = rows["value"][0]
    keywords = rows.filter(entity="target")["text"].unique(maintain_order=True)
    low, high = (
        market.money(each / MICROS)
        for each in rows.filter(entity="ad_group")
        .select(low=pl.col("value").min(), high=pl.col("value").max())
        .row(0)
    )
    summary = {
        "key": key,
        "kind": "campaigns",
        "campaign": drafts[0].name,
        "change": f"Create {count(len(drafts), 'paused campaign')} for {product['name']}: auto"
        + (f", and keywords {listing((f'“{text}”' for text in keywords), most=6)}" if len(keywords) else "")
        + (
            f", bidding {low if low == high else f'{low} to {high}'} with "
            f"{market.money(budget / MICROS)} a day each"
        ),
        "reason": (
            f"no ad for it has been seen; products like it convert at {percent(rate)}, "
            f"and it sells for {market.money(price)}"
        ),
        "spend": 0.0,
        "sales": 0.0,
    }
    return Offers(pl.DataFrame([summary]), rows)


def offer_homes(plan: Plan, terms: pl.DataFrame) -> Iterator[Offers]:
    """A paused campaign for the harvested terms of each product that has no manual ad group to take them."""
    for (product,), own in (
        terms.drop_nulls("product")
        .sort("orders", "term", descending=True)
        .group_by("product", maintain_order=True)
    ):
        draft, key = (
            harvest_campaign(product, own["term"].head(MOST_OF_A_KIND).to_list()),
            f"keywords/{product}",
        )
        if draft.name in plan.account.created_unseen:
            continue
        orders, clicks = own.select(pl.col("orders", "clicks").sum()).row(0)
        summary = {
            "key": key,
            "kind": "keywords",
            "campaign": draft.name,
            "change": (
                f"Create a paused campaign for {product} with the exact keywords "
                f"{listing(f'“{term}”' for term in own['term'])}"
            ),
            "reason": (
                f"{count(orders, 'order')} in {count(clicks, 'click')}, and the product "
                "has no manual ad group to take them"
            ),
            "spend": 0.0,
            "sales": 0.0,
        }
        bids = dict(own.select("term", pl.col("paid").cast(pl.Int64)).rows())
        yield Offers(pl.DataFrame([summary]), _created(plan, key, [draft], product, min(bids.values()), bids))


def _by_sku(plan: Plan) -> bool:
    """A seller advertises a SKU, and a vendor an ASIN."""
    return any(sheet.ads["sku"].count() for sheet in plan.account.sheets)


def _created(
    plan: Plan,
    key: str,
    drafts: list[DraftCampaign],
    product: str,
    bid: int,
    own_bids: dict[str, int] | None = None,
) -> pl.DataFrame:
    budget = int(np.ceil(max(_CLICKS_A_DAY * bid, plan.account.marketplace.min_budget) / MICROS)) * MICROS
    ad = {"entity": "ad", "sku" if _by_sku(plan) else "asin": product}
    listed = [row for draft in drafts for row in _rows(draft, ad, bid, own_bids or {}, budget)]
    rows = sheet_rows(pl.DataFrame(listed, infer_schema_length=None))
    return within_limits(plan, rows.with_columns(operation=pl.lit("create"), key=pl.lit(key)))


def _rows(
    draft: DraftCampaign, ad: dict[str, str], bid: int, own_bids: dict[str, int], budget: int
) -> Iterator[dict[str, Any]]:
    """Only the campaign is paused, so that one switch starts it. Names serve as temporary ids."""
    campaign = {"campaign_id": draft.name, "campaign": draft.name, "state": "enabled"}
    yield campaign | {
        "entity": "campaign",
        "id": draft.name,
        "state": "paused",
        "match_type": draft.targeting,
        "strategy": "down_only",
        "value": budget,
    }
    for group in draft.ad_groups:
        parents = campaign | {"ad_group_id": group.name, "ad_group": group.name}
        own = int(bid * _SHARE_OF_BID[group.match_type])
        yield parents | {"entity": "ad_group", "id": group.name, "match_type": group.match_type, "value": own}
        yield parents | ad
        for text in group.keywords:
            yield parents | {
                "entity": "target",
                "text": text,
                "match_type": group.match_type,
                "value": own_bids.get(text, own),
            }
