"""English for the product words of other languages. A small model's own translations are too often wrong."""

import re
from collections import defaultdict
from functools import cache
from itertools import islice, product
from pathlib import Path

from planner.text import UNSPACED, unaccented

_ENDINGS = ("", "s", "es", "e", "n", "en", "er", "ern")
_EMPTY = (
    "de del la el los las le les des du para pour per da di a fur mit der die das artikel produkt sachen "
    "producto articulo produit article prodotti の 的 产品 商品 系列 用品 类 款"
)
_LONGEST_ENTRY, _LONGEST_WORD, _MOST_TRANSLATIONS = 3, 40, 24


@cache
def _english() -> dict[str, list[str]]:
    """Keyed without accents or spaces."""
    entries = defaultdict(list, {word: [""] for word in _EMPTY.split()})
    for line in (Path(__file__).parent / "glossary.txt").read_text(encoding="utf-8").splitlines()[1:]:
        english, *others = re.split(r"\s*[|,]\s*", line)
        # In a Chinese compound a noun drops its 子.
        for other in {*others, *(other.removesuffix("子") for other in others)}:
            entries[re.sub(r"\W", "", unaccented(other))].append(english)
    return dict(entries)


def _whole(word: str) -> list[str]:
    stems = [*(word.removesuffix(ending) for ending in _ENDINGS), re.sub(r"as?$", "o", word)]
    return list(dict.fromkeys(english for stem in stems for english in _english().get(stem, ())))


def _split(word: str) -> list[list[str]] | None:
    """The meanings of each part of a compound, the longest first part first."""
    shortest = 1 if re.match(f"[{UNSPACED}]", word) else 3
    for size in range(len(word), min(shortest, len(word)) - 1, -1):
        if (meanings := _whole(word[:size])) and (
            rest := _split(word[size:]) if word[size:] else []
        ) is not None:
            return [meanings, *rest]
    return None


def translations(text: str) -> list[str]:
    """Every way to put a name in English. A word that the glossary lacks stays as it is."""
    words, parts = re.findall(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+", unaccented(text)), []
    while words:
        size = next(
            (
                size
                for size in range(_LONGEST_ENTRY, 1, -1)
                if words[size - 1 :] and _whole("".join(words[:size]))
            ),
            1,
        )
        word, words = "".join(words[:size]), words[size:]
        parts += (len(word) <= _LONGEST_WORD and _split(word)) or [[word]]
    joined = (" ".join(filter(None, choice)) for choice in islice(product(*parts), _MOST_TRANSLATIONS))
    return [english for english in joined if english]
