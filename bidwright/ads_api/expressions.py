"""Targeting expressions, between the API's lists of predicates and the text of a bulk sheet."""

from typing import Any

AUTO = {
    "QUERY_HIGH_REL_MATCHES": "close-match",
    "QUERY_BROAD_REL_MATCHES": "loose-match",
    "ASIN_SUBSTITUTE_RELATED": "substitutes",
    "ASIN_ACCESSORY_RELATED": "complements",
}
_QUOTED = {
    "ASIN_SAME_AS": "asin",
    "ASIN_EXPANDED_FROM": "asin-expanded",
    "ASIN_CATEGORY_SAME_AS": "category",
    "ASIN_BRAND_SAME_AS": "brand",
    "ASIN_AGE_RANGE_SAME_AS": "age-range",
    "ASIN_GENRE_SAME_AS": "genre",
    "ASIN_IS_PRIME_SHIPPING_ELIGIBLE": "prime-shipping-eligible",
    "KEYWORD_GROUP_SAME_AS": "keyword-group",
}
_LAYOUTS = {
    **AUTO,
    **{kind: name + '="{}"' for kind, name in _QUOTED.items()},
    **{
        f"ASIN_{subject}_{relation}": name + sign + "{}"
        for subject, name in (("PRICE", "price"), ("REVIEW_RATING", "rating"))
        for relation, sign in (("LESS_THAN", "<"), ("GREATER_THAN", ">"), ("BETWEEN", "="))
    },
}


def as_text(predicates: list[dict[str, Any]] | None) -> str | None:
    words = (
        _LAYOUTS.get(each.get("type", ""), 'other="{}"').format(each.get("value", ""))
        for each in predicates or []
    )
    return " ".join(words) or None


def as_predicates(text: str) -> list[dict[str, str]]:
    """Of a single predicate like asin="B0...", which is all that Bidwright creates."""
    name, _, value = text.partition("=")
    kinds = {name: kind for kind, name in _QUOTED.items()}
    return [{"type": kinds[name], "value": value.strip('"')}]
