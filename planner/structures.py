"""The campaigns with which a product without ads could start. Its title is data: only its words are used."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

# A title names the thing first, and after one of these goes on to its uses, sizes and colours.
_BREAK = re.compile(r"[,|:;()\[\]/–—]| - |\b(?:with|for|and|by|in|mit|für|und|aus|con|para|y|avec|pour|et)\b")
_WORD = re.compile(r"(?<![\w'])[^\W\d_]{2,}(?:['-][^\W\d_]+)*(?![\w'])")
_FILLER = frozenset(
    "the of pack set pcs piece pieces count oz ml cm mm inch inches lb lbs kg new premium best "
    "de del la el der die das stück".split()
)
_LONGEST_NAME, _MOST_WORDS = 90, 4


@dataclass(frozen=True)
class DraftGroup:
    """`match_type` is auto, exact or phrase."""

    name: str
    match_type: str
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True)
class DraftCampaign:
    """`targeting` is auto or manual."""

    name: str
    targeting: str
    ad_groups: tuple[DraftGroup, ...]


def title_keywords(title: str, brands: Sequence[str]) -> list[str]:
    """What a title calls the product, without the brand: its last two words, then three, then four."""
    text = unicodedata.normalize("NFKC", title).lower()
    for brand in brands:
        text = re.sub(rf"(?<!\w){re.escape(brand.lower())}('?s)?(?!\w)", " ", text)
    parts = ([word for word in _WORD.findall(part) if word not in _FILLER] for part in _BREAK.split(text))
    words = next((words for words in parts if words), [])
    phrases = (" ".join(words[-length:]) for length in range(2, _MOST_WORDS + 1))
    return [phrase for phrase in dict.fromkeys(phrases) if 3 <= len(phrase) <= 80]


def _name(product: str) -> str:
    return re.sub(r"[^\w .&+-]", " ", product).strip()[:_LONGEST_NAME]


def harvest_campaign(product: str, terms: Sequence[str]) -> DraftCampaign:
    name = f"{_name(product)} harvested"
    return DraftCampaign(name, "manual", (DraftGroup(name, "exact", tuple(terms)),))


def draft_campaigns(
    product: str, title: str | None, brands: Sequence[str], taken: Collection[str]
) -> list[DraftCampaign]:
    """An auto campaign to find terms and, if the title gives keywords, a manual one to harvest into.

    Keywords that are `taken` are left out, so that sizes of one product do not bid against each other.
    """
    name = _name(product)
    drafts = [DraftCampaign(f"{name} auto", "auto", (DraftGroup(f"{name} auto", "auto"),))]
    if keywords := [each for each in title_keywords(title or "", brands) if each not in taken]:
        groups = (
            DraftGroup(f"{name} exact", "exact", tuple(keywords)),
            DraftGroup(f"{name} phrase", "phrase", tuple(keywords[:1])),
        )
        drafts.append(DraftCampaign(f"{name} manual", "manual", groups))
    return drafts
