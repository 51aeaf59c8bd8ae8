"""Finding an account's products, campaigns and keywords by the words that people call them."""

import re
from functools import cached_property

import polars as pl
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from ad_account.columns import fold, folded
from planner.text import UNSPACED

_WORD = rf"\d+(?:\.\d+)?|[{UNSPACED}]|[\p{{L}}--[{UNSPACED}]]+"
_SPELLINGS = {"xmas": "christmas", "gray": "grey", "ounce": "oz", "inch": "in", "foot": "ft", "feet": "ft"}
_SPELLINGS |= {"pk": "pack", "ct": "count", "litre": "l", "liter": "l", "children": "kid", "child": "kid"}
# What follows one of these in a title is what the product goes with, and not what it is.
_ACCESSORY = r"(?i)\s(for|with|fits|compatible)\s.*"
_FILLER = set(
    (
        "the a an our my all both of and s stuff product item line range category collection one sku asin "
        "ad listing campaign camp keyword kw term group portfolio thing gear"
    ).split()
)
_SHORTEST_PREFIX, _SHORTEST_MISSPELLING = 4, 5


def _words(text: pl.Expr) -> pl.Expr:
    """Lower-case words without accents, split also where CamelCase or a digit starts one."""
    spaced = text.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.normalize("NFD")
    return folded(spaced.str.replace_all("[\u0300-\u036f]", "")).str.extract_all(_WORD)


def _stem(word: pl.Expr) -> pl.Expr:
    singular = word.str.replace(r"^(...*(?:ss|sh|ch|x))es$", "$1").str.replace(r"^(..*[^s])ies$", "${1}y")
    return singular.str.replace(r"^(..*[^s])s$", "$1").replace({**_SPELLINGS, "xma": "christmas"})


def query_words(text: str) -> list[tuple[str, str]]:
    """The words that say which thing is meant, each as typed and as its stem."""
    typed = pl.select(word=_words(pl.lit(text))).explode("word", empty_as_null=False)
    words = typed.with_columns(stem=_stem(pl.col("word"))).rows()
    return [pair for pair in words if pair[1] not in _FILLER] or words


class Shelf:
    """Things of one sort. Each has a `name`, a `label` to show, and a `title` and `tags` to be found by."""

    def __init__(self, things: pl.DataFrame) -> None:
        self._things = things.drop_nulls("name").unique("name", keep="first", maintain_order=True)

    @classmethod
    def of_names(cls, names: pl.Series) -> Shelf:
        return cls(pl.select(name=names, label=names, title=names, tags=pl.lit("")))

    def label(self, name: str) -> str:
        return str(self._things.filter(name=name)["label"][0])

    def called(self, text: str) -> list[str]:
        """The things whose name is exactly this."""
        return self._things.filter(folded(pl.col("name")) == fold(text)[0])["name"].to_list()

    def search(self, text: str, *, loosely: bool) -> list[str]:
        """The things that have every word. `loosely` allows for typing slips and shortened words."""
        words = [stem for _, stem in query_words(text)]
        wanted = [self._spellings(word, loosely, len(words) > 1) for word in words]
        if not (wanted and all(wanted)):
            return []
        stem, central = pl.col("stem"), pl.col("central")
        found = (
            self._index.filter(stem.is_in([word for spellings in wanted for word in spellings]))
            .group_by("name", maintain_order=True)
            .agg(
                every=pl.all_horizontal(stem.is_in(spellings).any() for spellings in wanted),
                central=pl.all_horizontal((stem.is_in(spellings) & central).any() for spellings in wanted),
            )
            .filter("every")
        )
        return found.filter(central | ~central.any())["name"].to_list()

    def nearest(self, text: str) -> list[str]:
        """The things that share the most words with the text, or failing that are spelled most like it."""
        wanted = [word for _, stem in query_words(text) for word in self._spellings(stem, True, False)]
        shared = self._index.filter(pl.col("stem").is_in(wanted)).group_by("name", maintain_order=True)
        ranked = shared.agg(pl.col("stem").n_unique()).filter(pl.col("stem") == pl.col("stem").max())
        alike = process.extract(
            text, self._things["name"], scorer=fuzz.ratio, processor=str.lower, score_cutoff=70
        )
        return list(dict.fromkeys([*(name for name, _, _ in alike), *ranked["name"]]))

    @cached_property
    def _index(self) -> pl.DataFrame:
        core = pl.concat_str(
            pl.col("title").str.replace(_ACCESSORY, ""), "tags", separator=" ", ignore_nulls=True
        )
        words = pl.concat(
            self._things.select("name", word=_words(text), central=pl.lit(central))
            for text, central in [(core, True), (pl.col("title").str.extract(_ACCESSORY, 0), False)]
        ).explode("word", empty_as_null=False)
        # Neighbours are also joined, so that "catchall" finds "catch-all".
        joined = pl.when(pl.col("name") == pl.col("name").shift(-1)).then(
            pl.col("word") + pl.col("word").shift(-1)
        )
        return pl.concat(
            words.select("name", "central", stem=_stem(word), alone=pl.lit(alone))
            for word, alone in [(pl.col("word"), True), (joined.str.extract(r"^\D+$", 0), False)]
        ).drop_nulls()

    @cached_property
    def _vocabulary(self) -> list[str]:
        return self._index.filter("alone")["stem"].unique().to_list()

    def _spellings(self, word: str, loosely: bool, accompanied: bool) -> list[str]:
        if (self._index["stem"] == word).any():
            return [word]
        if not loosely or re.search(r"\d", word):
            return []
        shortest = _SHORTEST_PREFIX - accompanied
        alike = [known for known in self._vocabulary if known[0] == word[0]]
        slips = 0 if len(word) < _SHORTEST_MISSPELLING else 1 + len(word) // 9
        return [
            known
            for known in alike
            if OSA.distance(word, known, score_cutoff=slips) <= slips
            or (len(word) >= shortest and known.startswith(word))
            or (
                len(known) >= _SHORTEST_PREFIX
                and word.removeprefix(known) in ("ing", "ed", "er", "al", "e", "n", "en")
            )
        ]
