"""Putting a draft's names, flags and exceptions together as one scope."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from intents.goals import PRODUCT_KEYS, MatchType, Scope
from planner.directory import Directory
from planner.drafts import Detail, Doubt, Draft
from planner.naming import named_scope
from planner.reading import MATCH_TYPES, SCOPES, Role


def scope_of(draft: Draft, directory: Directory) -> Scope:
    details = [detail for detail in draft.having(*SCOPES) if detail.role not in (Role.ALL, Role.REST)]
    inside = _together(
        _parts([detail for detail in details if not detail.excluded], None, directory), directory
    )
    within = inside if _keys(inside) else None
    return _without(
        inside, _parts([detail for detail in details if detail.excluded], within, directory), directory
    )


def _keys(scope: Scope) -> dict[str, Any]:
    return {key: value for key, value in scope if value not in (None, ())}


def _parts(details: Sequence[Detail], within: Scope | None, directory: Directory) -> list[Scope]:
    """In "the red and the green kettle", the clear name shows what the unclear one is about."""
    parts, unclear = [], []
    for detail in details:
        try:
            parts.append(_part(detail, within, directory))
        except Doubt:
            unclear.append(detail)
    kin = (directory.products_in(part) for part in parts if unclear and part.mentions(*PRODUCT_KEYS))
    categories = {category for products in kin for category in products["category"].drop_nulls()}
    near = directory.scope_of("categories", categories) if categories else within
    return parts + [_part(detail, near, directory) for detail in unclear]


def _part(detail: Detail, near: Scope | None, directory: Directory) -> Scope:
    if isinstance(detail.value, Scope):
        return detail.value
    if detail.role == Role.BRAND:
        return Scope(brand_terms=True)
    if detail.role in MATCH_TYPES:
        return directory.scope_of(
            "match_types", ["product" if detail.role == Role.TARGETING else detail.role.value]
        )
    if detail.role == Role.SAME:
        raise Doubt("Which products, campaigns or keywords do you mean?", detail)
    try:
        return named_scope(replace(detail, near=near or detail.near), directory)
    except Doubt as doubt:
        raise Doubt(doubt.question, detail, doubt.options) from None


def _together(parts: Sequence[Scope], directory: Directory) -> Scope:
    """Names of one sort add up, and different sorts narrow each other."""
    of_products = [part for part in parts if _is_of_products(part)]
    if len(of_products) > 1 and (len({key for part in of_products for key in _keys(part)}) > 1):
        names = {name for part in of_products for name in directory.names_in("products", part)}
        parts = [directory.scope_of("products", names), *(part for part in parts if part not in of_products)]
    keys: dict[str, Any] = {}
    for key, value in (pair for part in parts for pair in _keys(part).items()):
        keys[key] = tuple(sorted({*keys.get(key, ()), *value})) if isinstance(value, tuple) else value
    return Scope(**keys)


def _is_of_products(scope: Scope) -> bool:
    own = _keys(scope).keys() - {"exclude"}
    return bool(own) and own <= set(PRODUCT_KEYS) and (not scope.exclude or _is_of_products(scope.exclude))


def _without(scope: Scope, parts: Sequence[Scope], directory: Directory) -> Scope:
    """A scope has room for one exclusion, so the others are put as lists of what remains."""
    keys, left = _keys(scope), []
    parts = [*filter(None, [keys.pop("exclude", None)]), *parts]
    sorts = {"products" if _is_of_products(part) else tuple(_keys(part)) for part in parts} - {
        ("brand_terms",)
    }
    remaining = {
        "match_types": get_args(get_args(MatchType)[0]),
        "campaigns": sorted(directory.names_in("campaigns", Scope())) if len(sorts) > 1 else (),
    }
    for part in parts:
        sort, *others = _keys(part) or [""]
        if sort == "brand_terms" and not others and scope.brand_terms != part.brand_terms:
            keys[sort] = not part.brand_terms
        elif sort in remaining and not others and len(sorts) > 1:
            keys[sort] = [name for name in keys.get(sort, remaining[sort]) if name not in getattr(part, sort)]
        else:
            left.append(part)
    excluded = _together(left, directory)
    if [] in keys.values() or not all(map(_keys, left)):
        raise Doubt("That leaves out everything. What should the goal cover?")
    if len(left) > 1 and len(_keys(excluded)) > 1:
        raise Doubt(
            "I cannot leave all of those out of one goal. Would you name what it should cover instead?"
        )
    return Scope(**keys, exclude=excluded if left else None)
