"""What a name that the model pointed at stands for. The result holds only the account's own names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, product

import polars as pl

from ad_account.wording import count
from intents.goals import Scope
from intents.readback import NOUNS, describe_scope
from planner.directory import PRODUCT_NAME, Directory
from planner.drafts import Detail, Doubt
from planner.glossary import translations
from planner.reading import PLURALS, Role
from planner.retrieval import query_words

_MOST_OPTIONS = 6
# Where a name is looked for, in order: people call a campaign by its product, and a product by its campaign.
_SORTS = {
    **dict.fromkeys(
        (Role.PRODUCT, Role.PRODUCTS), ("products", "campaigns", "portfolios", "ad_groups", "keywords")
    ),
    **dict.fromkeys((Role.CAMPAIGN, Role.CAMPAIGNS), ("campaigns", "portfolios", "products")),
    Role.GROUP: ("ad_groups", "products"),
    Role.PORTFOLIO: ("portfolios", "products"),
    Role.KEYWORD: ("keywords",),
    Role.KEYWORDS: ("keywords", "products", "campaigns"),
}


def named_scope(detail: Detail, directory: Directory) -> Scope:
    """Raises a `Doubt`, with the candidates as options, unless the name settles it."""
    for key in ("skus", "asins", "target_ids"):
        if names := directory.shelf(key).called(detail.words):
            return directory.scope_of(key, names)
    sorts, english = _SORTS[detail.role], translations(detail.words)
    spellings = [(detail.words, False), *((each, False) for each in english), (detail.words, True)]
    # Ad groups and keywords repeat their products' names, so a loose match of a product still comes first.
    last_resorts = [sort for sort in sorts[1:] if sort in ("ad_groups", "keywords")]
    for some in ([sort for sort in sorts if sort not in last_resorts], last_resorts):
        for (text, loosely), sort in product(spellings, some):
            if scope := _find(sort, detail, text, loosely, directory):
                return scope
    # The model's translation is its own wording, so it only suggests.
    several = replace(detail, role=PLURALS.get(detail.role, detail.role))
    if detail.english and (scope := _find(sorts[0], several, detail.english, False, directory)):
        raise Doubt(
            f"By “{detail.words}”, do you mean:", detail, [(describe_scope(scope), detail.meaning(scope))]
        )
    options = _options(sorts[0], directory.shelf(sorts[0]).nearest(" ".join(english[:1])), detail, directory)
    if sorts[0] == "products" and not options:
        categories = directory.products["category"].drop_nulls().unique().sort()
        options = _options("categories", categories, detail, directory)
    question = f"I find no {_noun(sorts[0])} called “{detail.words}” in this account. Which do you mean?"
    raise Doubt(question, detail, options)


def _find(sort: str, detail: Detail, text: str, loosely: bool, directory: Directory) -> Scope | None:
    shelf, words = directory.shelf(sort), query_words(text)
    exact = [] if detail.role == Role.KEYWORDS else shelf.called(text)
    names = exact or shelf.search(text, loosely=loosely)
    if not names:
        return None
    is_one = detail.role not in PLURALS.values()
    if sort == "products" and detail.role == Role.CAMPAIGN:
        sort, names = "campaigns", _campaigns_of(names, directory)
    elif sort == "products":
        typed, stem = words[-1]
        is_one = detail.role == Role.PRODUCT and (stem.endswith("s") or not typed.endswith("s"))
        categories = directory.shelf("categories").search(text, loosely=loosely)
        called_so = [name for name in categories if query_words(name) == words]
        if called_so or (len(categories) == 1 and not is_one):
            return directory.scope_of("categories", called_so or categories)
    elif sort == "campaigns" and detail.role == Role.CAMPAIGNS and len(names) == 1:
        # "The coffee campaigns" are not the one that happens to have coffee in its name.
        names = [] if directory.shelf("products").search(text, loosely=False) else names
    elif sort == "keywords" and detail.role != Role.KEYWORDS and not exact:
        # A longer keyword that holds the words is another keyword.
        names = [name for name in names if len(query_words(name)) == len(words)]
    return _choose(sort, names, detail, is_one, directory) if names else None


def _choose(sort: str, names: list[str], detail: Detail, is_one: bool, directory: Directory) -> Scope:
    if detail.near and (is_one or detail.excluded):
        nearby = directory.names_in(sort, detail.near)
        names = [name for name in names if name in nearby] or names
    scope = directory.scope_of(sort, names)
    if is_one and len(names) > 1:
        every = ("both" if len(names) == 2 else f"all {len(names):,} of them", detail.meaning(scope))
        question = f"“{detail.words}” fits {count(len(names), _noun(sort))}. Which do you mean?"
        raise Doubt(question, detail, [*_options(sort, names, detail, directory), every])
    return scope


def _campaigns_of(products: Sequence[str], directory: Directory) -> list[str]:
    """The campaigns most given over to these products: wholly, or by an ad group, or at all."""
    ours, account = PRODUCT_NAME.is_in(products), directory.account
    devotion = pl.sum_horizontal(ours.all().over("campaign_id"), ours.all().over("ad_group_id"), ours)
    ads = account.ads.filter("shown").filter(ours, devotion == devotion.max())
    return sorted(set(account.targets.join(ads, on="campaign_id", how="semi")["campaign"]))


def _options(
    sort: str, names: Iterable[str], detail: Detail, directory: Directory
) -> list[tuple[str, Detail]]:
    return [
        (directory.shelf(sort).label(name), detail.meaning(directory.scope_of(sort, [name])))
        for name in islice(names, _MOST_OPTIONS)
    ]


def _noun(sort: str) -> str:
    return NOUNS.get(sort, "product")
