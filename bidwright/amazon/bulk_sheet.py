"""A downloaded bulk sheet to a `BulkSheet`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.records import ADJUSTMENTS, ADS, CAMPAIGNS, NEGATIVES, REPORT_ROWS, TARGETS, BulkSheet
from ad_account.wording import listing
from bidwright.amazon import headers
from bidwright.amazon.files import Source
from bidwright.amazon.report_rows import (
    match_type_of,
    read_metrics,
    report_rows,
    sponsored_products,
    without_totals,
)
from bidwright.amazon.sheet_rows import identify
from bidwright.amazon.spellings import read_date
from bidwright.amazon.table import Period, Table

_FILE_NAME = re.compile(
    r"(?:bulk-(?P<advertiser>[a-z0-9]+)-)?(?P<start>20\d{6})-(?P<end>20\d{6})(?:-(?P<epoch>\d{13}))?"
)
_WITH_METRICS = "Download the bulk sheet again with its performance data."
_ENABLED_LAST = pl.Enum(["archived", "paused", "enabled"])


def advertiser_of(source: Source) -> str | None:
    named = _FILE_NAME.search(source.path.name.lower())
    return named["advertiser"] if named else None


def campaign_rows(table: Table) -> Table:
    """A sheet's Sponsored Products rows. A row with a mistyped product is refused rather than lost."""
    table.where(table.plain("entity").is_in(list(headers.ENTITIES))).choice(
        "ad_product", headers.AD_PRODUCTS, required=False
    )
    return sponsored_products(table)


def read_bulk_sheet(
    source: Source, tables: Sequence[Table], market: Marketplace, period: Period | None, today: date
) -> tuple[BulkSheet, list[str]]:
    tables = [campaign_rows(table) for table in tables]
    parts = [_split(table, market.currency) for table in tables]
    campaigns, adjustments, groups, ads, targets = (pl.concat(frames) for frames in zip(*parts, strict=True))
    if targets.is_empty():
        raise Refusal(
            "This bulk sheet holds no Sponsored Products keywords or targets.",
            "Download one with campaign data.",
        )
    for portfolios in source.sheets("Portfolios"):
        currency = portfolios.text("currency").str.to_uppercase()
        portfolios.refuse(
            "currency",
            currency != market.currency,
            f"{{}} is not this account's currency, {market.currency}.",
            "Check --marketplace, or use --account for a second account.",
        )
    errors = [
        row
        for table in source.sheets("Download Error Summary")
        for row in sponsored_products(table).text("rows_affected").drop_nulls()
    ]

    start, end, downloaded = _dates(source, market, period, today)
    targets = _inherit(targets, groups)
    terms, notes = _search_terms(source, tables, market.currency, (start, end))
    sheet = BulkSheet(
        start=start,
        end=end,
        downloaded=downloaded,
        downloaded_on=market.day_of(downloaded),
        download_errors=tuple(errors),
        campaigns=_complete_campaigns(campaigns, targets),
        adjustments=adjustments.select(ADJUSTMENTS.names()).sort("campaign_id", "placement"),
        ads=ads.select(ADS.names()).unique("ad_id", keep="last").sort("ad_id"),
        targets=targets.select(TARGETS.names()).sort("target_id"),
        negatives=pl.concat(map(_negatives, tables)).sort(pl.all()),
        placements=pl.concat(_placements(table, market.currency, (start, end)) for table in tables).sort(
            pl.all()
        ),
        search_terms=terms,
    )
    return sheet, [*_unread_entities(tables), *notes]


def _unread_entities(tables: Sequence[Table]) -> list[str]:
    names = {
        name
        for table in tables
        for name in table.where(
            ~table.plain("entity").is_in(list(headers.ENTITIES)) & table.text("campaign_id").is_not_null()
        )
        .text("entity")
        .drop_nulls()
    }
    return [
        "Left out rows whose Entity is "
        f"{listing(f'“{name}”' for name in sorted(names))}, which Bidwright does "
        "not know."
    ] * bool(names)


def _over(period: Period, table: Table) -> tuple[pl.Series, pl.Series]:
    first, last = (pl.repeat(day, len(table), dtype=pl.Date, eager=True) for day in period)
    return first, last


def _search_terms(
    source: Source, tables: Sequence[Table], currency: str, period: Period
) -> tuple[pl.DataFrame, list[str]]:
    """The workbook's search term sheet, which covers the same days. Bids do not need it to be sound."""
    # In another language the sheet's name is unknown, and only its Product column tells it from others.
    in_english = (tables[0].sheet or headers.SHEET_NAME).lower().startswith(headers.SHEET_NAME.lower())
    parts = [pl.DataFrame(schema=REPORT_ROWS)]
    try:
        for table in map(sponsored_products, source.sheets(headers.TERM_SHEET if in_english else "")):
            if table.has("search_term") and len(table):
                rows = without_totals(table, "campaign_id", "campaign_info", "search_term")
                parts.append(report_rows(rows, currency, _over(period, rows), rows.text("search_term")))
    except Refusal as refusal:
        return parts[0], [f"Its search terms were left out: {refusal}"]
    return pl.concat(parts).sort(pl.all()), []


def _placements(table: Table, currency: str, period: Period) -> pl.DataFrame:
    figures = [
        table.text(field).is_not_null()
        for field in ("placement", "impressions", "clicks", "spend", "sales", "orders")
    ]
    rows = table.where(pl.all_horizontal(table.plain("entity") == "biddingadjustment", *figures))
    if not len(rows):
        return pl.DataFrame(schema=REPORT_ROWS)
    return report_rows(rows, currency, _over(period, rows), rows.choice("placement", headers.PLACEMENTS))


def _negatives(table: Table) -> pl.DataFrame:
    rows = table.where(table.plain("entity").replace_strict(headers.ENTITIES, default=None) == "negative")
    if not len(rows):
        return pl.DataFrame(schema=NEGATIVES)
    return (
        identify(rows)
        .with_columns(
            negative_id="id",
            # An unread match type is taken as the wider one, so that nothing is negated twice.
            match_type=pl.col("match_type").fill_null("phrase"),
            state=rows.plain("state").replace_strict(
                headers.STATES, default="enabled", return_dtype=pl.String
            ),
        )
        .drop_nulls("text")
        .select(NEGATIVES.names())
    )


def _dates(
    source: Source, market: Marketplace, period: Period | None, today: date
) -> tuple[date, date, datetime]:
    named = _FILE_NAME.search(source.path.name.lower())
    start, end = (read_date(named[part])[0] for part in ("start", "end")) if named else (None, None)
    if not (start and end and start <= end):
        if not period:
            raise Refusal(
                "A bulk sheet does not hold the dates it covers, and this file's name does not give them.",
                "Pass them like --period 2026-11-01:2026-12-30, or keep the name that Amazon gave it.",
            )
        start, end = period
    if named and named["epoch"]:
        downloaded = datetime.fromtimestamp(int(named["epoch"]) / 1000, UTC)
        if market.day_of(downloaded) >= end - timedelta(1):
            return start, end, downloaded
    # With no time in its name, it is taken as the last download of the day after its period.
    day = max(min(end + timedelta(1), today), end)
    return start, end, datetime.combine(day, time(23, 59, 59), ZoneInfo(market.time_zone)).astimezone(UTC)


def _split(table: Table, currency: str) -> tuple[pl.DataFrame, ...]:
    """One sheet's campaigns, adjustments, ad groups, product ads and targets."""
    upload = "To judge an upload sheet, use `bidwright check`. To import, use the sheet as downloaded."
    table.refuse(
        "operation",
        table.text("operation").is_not_null(),
        "{} marks a change to upload, so this is not what is live.",
        upload,
    )
    if len(table):
        table.require("impressions", "clicks", "spend", "sales", "orders", remedy=_WITH_METRICS)
        table.require(
            "campaign_id",
            "ad_group_id",
            "state",
            "bid",
            remedy="Use the sheet as downloaded, with all its columns.",
        )
    identified = table.text("keyword_id").is_not_null() | table.text("product_targeting_id").is_not_null()
    table = table.where(identified | table.plain("entity").is_in(list(headers.ENTITIES)))
    entity = table.choice("entity", headers.ENTITIES)
    campaigns, groups, ads = (table.where(entity == name) for name in ("campaign", "ad_group", "ad"))
    return (
        _frame(
            campaign_id=campaigns.ids("campaign_id"),
            campaign=campaigns.text("campaign").fill_null(campaigns.text("campaign_info")),
            portfolio_id=campaigns.ids("portfolio_id", required=False),
            portfolio=campaigns.text("portfolio"),
            campaign_state=campaigns.choice("state", headers.STATES),
            strategy=campaigns.choice("strategy", headers.STRATEGIES, required=False),
            daily_budget=campaigns.amounts("daily_budget", currency, required=False).replace(0, None),
            clicks=campaigns.counts("clicks", required=False),
            spend=campaigns.amounts("spend", currency, required=False),
            start=campaigns.dates("start", required=False),
            end=campaigns.dates("end", required=False),
        ),
        _adjustments(table.where(entity == "adjustment")),
        _frame(
            ad_group_id=groups.ids("ad_group_id"),
            own_name=groups.text("ad_group"),
            own_state=groups.choice("state", headers.STATES),
            own_default=groups.amounts("default_bid", currency, required=False),
        ),
        _frame(
            **{name: ads.ids(name) for name in ("ad_id", "campaign_id", "ad_group_id")},
            sku=ads.text("sku"),
            asin=ads.text("asin"),
            state=ads.choice("state", headers.STATES),
            clicks=ads.counts("clicks", required=False),
            eligible=~ads.plain("eligibility").str.contains("^(in|not)eligible").fill_null(False),
        ),
        pl.concat(
            _targets(table.where(entity == name), name == "keyword", currency)
            for name in ("keyword", "product_target")
        ),
    )


def _frame(**columns: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(columns)


def _adjustments(rows: Table) -> pl.DataFrame:
    rows = replace(rows, cells=rows.cells.with_columns(pl.col("^.*percent$").str.strip_suffix("%")))
    placed, audiences = (
        rows.where(rows.text(field).is_not_null()) for field in ("placement", "audience_percent")
    )
    return pl.concat(
        _frame(
            campaign_id=part.ids("campaign_id"),
            percent=part.counts(percent, required=False),
            clicks=part.counts("clicks", required=False),
        ).with_columns(placement=placement)
        for part, percent, placement in [
            (placed, "percent", pl.lit(placed.choice("placement", headers.PLACEMENTS))),
            (audiences, "audience_percent", pl.lit("audience")),
        ]
    )


def _targets(rows: Table, keywords: bool, currency: str) -> pl.DataFrame:
    id_field, text_field = ("keyword_id", "keyword") if keywords else ("product_targeting_id", "expression")
    if len(rows):
        rows.require(id_field, text_field, remedy="Use the sheet as downloaded, with all its columns.")
    rows.refuse(
        text_field,
        rows.text(text_field).is_null(),
        "{} stands where the target's text should.",
        "Use the sheet as downloaded.",
    )
    bid = rows.amounts("bid", currency, required=False)
    rows.refuse(
        "bid",
        (bid == 0) | (bid.is_null() & rows.text("bid").is_not_null()),
        "{} is not a bid.",
        "Use the sheet as downloaded.",
    )
    return _frame(
        line=rows.cells["line"],
        target_id=rows.ids(id_field),
        **{name: rows.ids(name) for name in ("campaign_id", "ad_group_id")},
        campaign=rows.text("campaign_info").fill_null(rows.text("campaign")),
        ad_group=rows.text("ad_group_info").fill_null(rows.text("ad_group")),
        portfolio=rows.text("portfolio"),
        **{
            name: rows.choice(name, headers.STATES, required=False)
            for name in ("campaign_state", "ad_group_state")
        },
        state=rows.choice("state", headers.STATES),
        text=rows.text(text_field),
        resolved_text=rows.text("resolved_text"),
        bid=bid,
        default_bid=rows.amounts("default_bid_info", currency, required=False),
        **read_metrics(rows, currency),
    ).with_columns(
        match_type=rows.choice("match_type", headers.MATCH_TYPES)
        if keywords
        else match_type_of(pl.col("text"))
    )


def _stricter(*states: str) -> pl.Expr:
    """Where a parent's own row and its children's rows disagree, believe the one that is less enabled."""
    return pl.min_horizontal(pl.col(*states).cast(_ENABLED_LAST).to_physical()).replace_strict(
        dict(enumerate(_ENABLED_LAST.categories)), default=None, return_dtype=pl.String
    )


def _refuse_rows(rows: pl.DataFrame, cause: str) -> None:
    if len(rows):
        raise Refusal(
            cause.format(rows["target_id"][0]),
            "Use the sheet as downloaded, with all its rows.",
            place=f"row {rows['line'][0]}",
        )


def _inherit(targets: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """Give targets their ad group's name and state, and its default bid if they have none."""
    targets = targets.unique([name for name in targets.columns if name != "line"], maintain_order=True)
    _refuse_rows(
        targets.filter(~pl.col("target_id").is_first_distinct()),
        "Target {} appears twice, with different values.",
    )
    targets = targets.join(
        groups.unique("ad_group_id"), on="ad_group_id", how="left", maintain_order="left"
    ).with_columns(
        ad_group=pl.coalesce("own_name", "ad_group", "ad_group_id"),
        ad_group_state=_stricter("own_state", "ad_group_state"),
        inherits_bid=pl.col("bid").is_null(),
        bid=pl.coalesce("bid", "own_default", "default_bid"),
    )
    _refuse_rows(
        targets.filter(pl.col("bid").fill_null(0) == 0),
        "Target {} has no bid, and its ad group no default bid.",
    )
    _refuse_rows(targets.filter(pl.col("ad_group_state").is_null()), "The ad group of target {} is missing.")
    return targets


def _complete_campaigns(campaigns: pl.DataFrame, targets: pl.DataFrame) -> pl.DataFrame:
    """Fill in, from its targets' rows, a campaign whose own row was filtered out."""
    implied = targets.group_by("campaign_id").agg(
        pl.col("campaign", "portfolio", "campaign_state", "target_id", "line").first()
    )
    merged = (
        campaigns.unique("campaign_id", keep="last")
        .join(implied, on="campaign_id", how="full", coalesce=True)
        .with_columns(
            campaign=pl.coalesce("campaign", "campaign_right", "campaign_id"),
            portfolio=pl.coalesce("portfolio", "portfolio_right"),
            campaign_state=_stricter("campaign_state", "campaign_state_right"),
        )
    )
    _refuse_rows(merged.filter(pl.col("campaign_state").is_null()), "The campaign of target {} is missing.")
    return merged.select(CAMPAIGNS.names()).sort("campaign_id")
