"""One profile's entities and metrics as Amazon would hold them, filled from a simulated market."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import count

import polars as pl
import torch

from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_account.records import KEYWORD_MATCH_TYPES
from ad_market.shop import tea_shop
from ad_market.trial import with_history
from ad_market.world import HISTORY_DAYS, Preset, draw_world
from bidwright.amazon.writing import write_record
from bidwright.simulation.records import Exporter

FIRST_DAY = date(2026, 9, 7)
# By path: the key of a body's items, and an item's id.
RESOURCES = {
    "campaigns": ("campaigns", "campaignId"),
    "adGroups": ("adGroups", "adGroupId"),
    "productAds": ("productAds", "adId"),
    "keywords": ("keywords", "keywordId"),
    "targets": ("targetingClauses", "targetId"),
    "negativeKeywords": ("negativeKeywords", "keywordId"),
    "negativeTargets": ("negativeTargetingClauses", "targetId"),
    "campaignNegativeKeywords": ("campaignNegativeKeywords", "keywordId"),
    "campaignNegativeTargets": ("campaignNegativeTargetingClauses", "targetId"),
}
_STRATEGIES = {"fixed": "MANUAL", "down_only": "LEGACY_FOR_SALES", "up_and_down": "AUTO_FOR_SALES"}
_AUTO = {
    "close-match": "QUERY_HIGH_REL_MATCHES",
    "loose-match": "QUERY_BROAD_REL_MATCHES",
    "substitutes": "ASIN_SUBSTITUTE_RELATED",
    "complements": "ASIN_ACCESSORY_RELATED",
}
_PREDICATES = {
    "asin": "ASIN_SAME_AS",
    "category": "ASIN_CATEGORY_SAME_AS",
    "asin-expanded": "ASIN_EXPANDED_FROM",
}
_PRESET = Preset(spread=(0.4, 0.5), clicks=(1.4, 1.4), conversion=(0.07, 0.07), acos=(0.33, 0.33))


class Advertiser:
    """`written` has every item that took effect, and `events` every change of a bid."""

    def __init__(self, sheet, profile_id=111, name="Tea Shop", country="US"):
        self.profile_id, self.name, self.marketplace = profile_id, name, MARKETPLACES[country]
        self.entities, self.written, self.events = {name: {} for name in RESOURCES}, [], []
        self._ids, self._target_ids, self.today = count(900_001), sheet.targets["target_id"], sheet.seen_on
        self._load(sheet)

    def target(self, target_id):
        return self.entities["keywords"].get(target_id) or self.entities["targets"][target_id]

    def bids(self):
        groups, items = self.entities["adGroups"], map(self.target, self._target_ids)
        return {
            each.get("keywordId") or each["targetId"]: each.get(
                "bid", groups[each["adGroupId"]]["defaultBid"]
            )
            for each in items
        }

    def set_bid(self, target_id, bid, day=None):
        item, kind = (
            self.target(target_id),
            "KEYWORD" if target_id in self.entities["keywords"] else "PRODUCT_TARGETING",
        )
        at = datetime.combine(day or self.today, time(16), UTC)
        change = {
            "previousValue": str(item.get("bid", "")),
            "newValue": str(bid),
            "timestamp": int(1000 * at.timestamp()),
        }
        self.events.append({"entityType": kind, "entityId": target_id, "changeType": "BID_AMOUNT", **change})
        item["bid"] = bid

    def add(self, resource, **item):
        given = str(next(self._ids))
        if "expression" in item:
            item["resolvedExpression"] = item["expression"]
        if resource == "campaigns":
            item.setdefault("startDate", str(self.today))
        self.entities[resource][given] = {RESOURCES[resource][1]: given, **item}
        return given

    def _load(self, sheet):
        on, percents = (
            {"state": "ENABLED"},
            dict(sheet.adjustments.select("campaign_id", "percent").iter_rows()),
        )
        for row in sheet.campaigns.iter_rows(named=True):
            placed = [{"placement": "PLACEMENT_TOP", "percentage": percents[row["campaign_id"]]}] * bool(
                percents[row["campaign_id"]]
            )
            self.entities["campaigns"][row["campaign_id"]] = on | {
                "campaignId": row["campaign_id"],
                "name": row["campaign"],
                "targetingType": "MANUAL",
                "startDate": str(row["start"]),
                "budget": {"budget": row["daily_budget"] / MICROS, "budgetType": "DAILY"},
                **({"portfolioId": row["portfolio_id"]} if row["portfolio_id"] else {}),
                "dynamicBidding": {"strategy": _STRATEGIES[row["strategy"]], "placementBidding": placed},
            }
        for row in sheet.ads.iter_rows(named=True):
            parents = {"campaignId": row["campaign_id"], "adGroupId": row["ad_group_id"]}
            self.entities["productAds"][row["ad_id"]] = (
                on | parents | {"adId": row["ad_id"], "sku": row["sku"]}
            )
        for row in sheet.targets.iter_rows(named=True):
            item = on | {"campaignId": row["campaign_id"], "adGroupId": row["ad_group_id"]}
            self.entities["adGroups"][row["ad_group_id"]] = item | {
                "name": row["ad_group"],
                "defaultBid": 0.75,
            }
            item["bid"], text = row["bid"] / MICROS, row["text"]
            if row["match_type"] in KEYWORD_MATCH_TYPES:
                self.entities["keywords"][row["target_id"]] = item | {
                    "keywordId": row["target_id"],
                    "keywordText": text,
                    "matchType": row["match_type"].upper(),
                }
                continue
            name, _, value = text.partition("=")
            expression = [
                {"type": _AUTO[text]}
                if text in _AUTO
                else {"type": _PREDICATES[name], "value": value.strip('"')}
            ]
            kind = "AUTO" if text in _AUTO else "MANUAL"
            self.entities["targets"][row["target_id"]] = item | {
                "targetId": row["target_id"],
                "expression": expression,
                "resolvedExpression": expression,
                "expressionType": kind,
            }


class Simulated(Advertiser):
    """`restate` changes the daily rows that reports give. `extra_rows` are other reports', by their field."""

    def __init__(self, profile_id=111, name="Tea Shop", country="US", targets=60, seed=0):
        world = draw_world(tea_shop(targets), _PRESET, seed)
        self.market, self.exporter = (
            with_history(world, seed),
            Exporter(world, FIRST_DAY, MARKETPLACES[country]),
        )
        # Each advertiser has ids of its own.
        self.exporter.targets = self.exporter.targets.with_columns(
            pl.col("^.*_id$") + f"{profile_id % 100:02}"
        )
        self.hours, self.extra_rows, self.restate = None, {}, lambda rows: rows
        super().__init__(self.sheet(), profile_id, name, country)

    def sheet(self):
        return self.exporter.bulk_sheet(
            self.market.report(0, self.market.day - HISTORY_DAYS), self.market.day
        )

    def files(self, folder):
        folder.mkdir(exist_ok=True)
        daily = self.exporter.daily_report(self.market.report(0), self.market.day, HISTORY_DAYS)
        return [write_record(record, folder, self.marketplace, "tea") for record in (self.sheet(), daily)]

    def pass_days(self, days):
        self.market.bids = torch.tensor([list(self.bids().values())])
        self.market.run_days(days)
        self.today += timedelta(days)

    def pass_hours(self, hours):
        self.hours = torch.stack([self.market.run_hours(1)[:, 0] for _ in range(hours)])

    def rows(self, fields, start, end):
        """A report's rows. Hours of whole days are made up from the days; today's are the market's."""
        market, ids = (
            self.market,
            self.exporter.targets.select(
                "target_id", "campaign_id", "ad_group_id", "campaign", "ad_group", "text", "match_type"
            ),
        )
        for field in ("searchTerm.value", "placementClassification.value"):
            if field in fields:
                return [{name: row.get(name) for name in fields} for row in self.extra_rows.get(field, [])]
        daily = self.exporter.daily_report(market.report(0), market.day, market.day).rows
        rows = self.restate(
            daily.drop("^.*_id$").join(ids, on=ids.columns[3:], maintain_order="left")
        ).with_columns(hour=pl.lit(12, pl.Int64))
        if "hour.value" in fields and self.hours is not None:
            rows = pl.concat([rows, self.exporter.hourly_report(self.hours, market.day).rows], how="diagonal")
        is_keyword = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES)
        columns = {
            "date.value": pl.col("day").cast(pl.String),
            "hour.value": pl.col("hour"),
            "campaign.id": pl.col("campaign_id").cast(pl.Int64),
            "adGroup.id": pl.col("ad_group_id"),
            "adGroupTarget.id": pl.col("target_id").cast(pl.Int64),
            "targeting.value": pl.col("text"),
            "target.value": pl.col("text"),
            "targetingMatchType.value": pl.when(is_keyword)
            .then(pl.col("match_type").str.to_uppercase())
            .otherwise(pl.lit("TARGETING_EXPRESSION")),
            "budgetCurrency.value": pl.lit(self.marketplace.currency),
            "metric.impressions": pl.col("impressions"),
            "metric.clicks": pl.col("clicks"),
            "metric.totalCost": pl.col("spend") / MICROS,
            "metric.purchases": pl.col("orders"),
            "metric.sales": pl.col("sales") / MICROS,
            "metric.unitsSold": pl.col("units"),
        }
        return (
            rows.filter(pl.col("day").is_between(start, end))
            .select(**{name: columns[name] for name in fields})
            .to_dicts()
        )
