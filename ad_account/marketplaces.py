"""Amazon's marketplaces, and exact money in each.

Amounts in columns are whole micros, millionths of the currency unit, so sums and comparisons are exact.
"""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from ad_account.errors import Refusal

MICROS = 1_000_000


def to_micros(amount: Decimal | str) -> int:
    return round(Decimal(amount) * MICROS)


@dataclass(frozen=True)
class Marketplace:
    code: str
    country: str
    currency: str
    symbol: str
    time_zone: str
    min_bid: int
    max_bid: int
    min_budget: int
    max_budget: int

    @property
    def decimals(self) -> int:
        return 0 if self.currency == "JPY" else 2

    @property
    def tick(self) -> int:
        """The smallest change of bid, in micros."""
        return MICROS if self.decimals == 0 else MICROS // 100

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.time_zone)).date()

    def money(self, amount: float | Decimal, *, signed: bool = False) -> str:
        """Write an amount given in currency units."""
        rounded = round(float(amount), self.decimals)
        sign = "-" if rounded < 0 else "+" if signed else ""
        return f"{sign}{self.symbol}{abs(rounded):,.{self.decimals}f}"


# The range of a campaign's daily budget, where it is not 1 to 1,000,000.
_BUDGETS = {
    "MXN": ("1", "21e6"),
    "BRL": ("1.32", "5.3e6"),
    "JPY": ("100", "21e6"),
    "AUD": ("1.40", "1.5e6"),
    "SGD": ("1.39", "1.3e6"),
    "INR": ("50", "21e6"),
    "AED": ("4", "3.7e6"),
    "SAR": ("4", "3.7e6"),
    "EGP": ("7", "7.4e6"),
    "SEK": ("9", "9.3e6"),
    "PLN": ("2", "2e6"),
    "TRY": ("2", "2.5e6"),
    "ZAR": ("20", "7e6"),
}
MARKETPLACES = {
    code: Marketplace(
        code,
        country,
        currency,
        symbol,
        zone,
        *map(to_micros, (lowest, highest, *_BUDGETS.get(currency, ("1", "1e6")))),
    )
    for code, country, currency, symbol, lowest, highest, zone in [
        ("US", "United States", "USD", "$", "0.02", "1000", "America/Los_Angeles"),
        ("CA", "Canada", "CAD", "$", "0.02", "1000", "America/Los_Angeles"),
        ("MX", "Mexico", "MXN", "$", "0.10", "20000", "America/Los_Angeles"),
        ("BR", "Brazil", "BRL", "R$", "0.07", "3700", "America/Sao_Paulo"),
        ("UK", "United Kingdom", "GBP", "£", "0.02", "1000", "Europe/London"),
        ("IE", "Ireland", "EUR", "€", "0.02", "1000", "Europe/Dublin"),
        ("DE", "Germany", "EUR", "€", "0.02", "1000", "Europe/Berlin"),
        ("FR", "France", "EUR", "€", "0.02", "1000", "Europe/Paris"),
        ("IT", "Italy", "EUR", "€", "0.02", "1000", "Europe/Rome"),
        ("ES", "Spain", "EUR", "€", "0.02", "1000", "Europe/Madrid"),
        ("NL", "Netherlands", "EUR", "€", "0.02", "1000", "Europe/Amsterdam"),
        ("BE", "Belgium", "EUR", "€", "0.02", "1000", "Europe/Brussels"),
        ("SE", "Sweden", "SEK", "SEK ", "0.18", "9300", "Europe/Stockholm"),
        ("PL", "Poland", "PLN", "PLN ", "0.04", "2000", "Europe/Warsaw"),
        ("TR", "Turkey", "TRY", "₺", "0.05", "2500", "Europe/Istanbul"),
        ("AE", "United Arab Emirates", "AED", "AED ", "0.24", "184", "Asia/Dubai"),
        ("SA", "Saudi Arabia", "SAR", "SAR ", "0.10", "3670", "Asia/Riyadh"),
        ("EG", "Egypt", "EGP", "EGP ", "0.15", "5.50", "Africa/Cairo"),
        ("ZA", "South Africa", "ZAR", "R", "1", "7000", "Africa/Johannesburg"),
        ("IN", "India", "INR", "₹", "1", "5000", "Asia/Kolkata"),
        ("JP", "Japan", "JPY", "¥", "2", "100000", "Asia/Tokyo"),
        ("AU", "Australia", "AUD", "$", "0.02", "1410", "Australia/Sydney"),
        ("SG", "Singapore", "SGD", "$", "0.02", "1100", "Asia/Singapore"),
    ]
}
_BY_NAME = {
    name.upper().replace(" ", ""): market
    for market in MARKETPLACES.values()
    for name in (market.code, market.country)
} | {"GB": MARKETPLACES["UK"]}


def marketplace_named(name: str) -> Marketplace | None:
    return _BY_NAME.get("".join(name.upper().split()))


def require_marketplace(name: str) -> Marketplace:
    if market := marketplace_named(name):
        return market
    raise Refusal(f"{name!r} is not an Amazon marketplace.", f"Use one of {', '.join(MARKETPLACES)}.")
