"""What an advertiser's account is made of, and an invented tea shop of any size."""

from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Literal

import torch
from torch import Tensor

Strategy = Literal["fixed", "down_only", "up_and_down"]
BRAND = "Tolvane"


@dataclass(frozen=True)
class Product:
    sku: str
    category: str
    phrase: str
    price: float
    unit_cost: float
    fees: float
    stock: int
    units_per_day: float

    @property
    def margin(self) -> float:
        return 1 - (self.unit_cost + self.fees) / self.price


@dataclass(frozen=True)
class Campaign:
    name: str
    strategy: Strategy
    top_percent: int


@dataclass(frozen=True)
class Target:
    """`match_type` is exact, phrase, broad, auto or product. Targets of one `theme` convert alike."""

    campaign: Campaign
    ad_group: str
    product: Product
    text: str
    match_type: str
    theme: str = ""
    popularity: float = 1.0


def numbered(keys: list[object]) -> Tensor:
    """(target,) a number from 0 for each distinct key, in order of appearance."""
    numbers: dict[object, int] = {}
    return torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys])


_PRODUCTS = [
    Product("KET-GOOSE", "Kettles", "gooseneck kettle", 54.00, 15.20, 14.90, 640, 11.0),
    Product("KET-STOVE", "Kettles", "stovetop kettle", 36.50, 10.40, 11.80, 410, 6.0),
    Product("POT-GLASS", "Teapots", "glass teapot", 27.90, 6.30, 9.70, 54, 9.0),
    Product("POT-IRON", "Teapots", "cast iron teapot", 44.00, 13.10, 13.60, 380, 4.0),
    Product("INF-BASKET", "Accessories", "tea infuser", 12.90, 1.90, 5.60, 2200, 21.0),
    Product("WHISK-SET", "Accessories", "matcha whisk", 21.50, 4.40, 7.50, 0, 5.0),
    Product("TIN-WINTER", "Seasonal", "tea gift tin", 24.00, 7.80, 8.40, 1500, 2.0),
]
_PATTERNS = (
    "{}|best {}|small {}|large {}|{} set|{} gift|japanese {}|{} for loose leaf|travel {}|black {}|cheap {}"
    "|{} for one|modern {}|handmade {}|{} for office|vintage {}"
).split("|")
_AUTO = ("close-match", "loose-match", "substitutes", "complements")
TARGETS_IN_ONE_RANGE = 259


def tea_shop(targets: int = TARGETS_IN_ONE_RANGE) -> list[Target]:
    """One range of seven products, repeated under other SKUs and campaigns until there are enough targets."""
    ranges = (
        _targets_of(product, number, copy) for copy in count() for number, product in enumerate(_PRODUCTS)
    )
    return list(islice((target for some in ranges for target in some), targets))


def _targets_of(product: Product, number: int, copy: int) -> list[Target]:
    suffix, phrase = f" {copy + 1}" if copy else "", product.phrase
    own = replace(product, sku=product.sku + suffix.replace(" ", "-"))

    def campaign(kind: str, strategy: Strategy, top_percent: int = 0) -> Campaign:
        return Campaign(f"{product.category} {kind}{suffix}", strategy, top_percent)

    keywords = [(pattern.format(phrase), pattern) for pattern in _PATTERNS]
    groups = [
        (campaign("exact", "down_only", 30), "exact", keywords),
        (campaign("broad", "down_only"), "broad", keywords[:10]),
        (campaign("auto", "fixed"), "auto", [(text, text) for text in _AUTO]),
        (
            campaign("rivals", "up_and_down"),
            "product",
            [(f'asin="B0RIVAL{number}{n:02}"', "rival") for n in range(6)],
        ),
        (Campaign(f"{BRAND} brand{suffix}", "fixed", 30), "exact", [(f"{BRAND.lower()} {phrase}", "brand")]),
    ]
    return [
        Target(parent, phrase, own, text, match_type, theme, 0.5 if theme == "brand" else 1 + 8 / rank**2)
        for parent, match_type, texts in groups
        for rank, (text, theme) in enumerate(texts, start=1)
    ]
