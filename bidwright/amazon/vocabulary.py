"""Headers and values in other languages, put into the English that `headers` knows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from pydantic import ValidationError

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES
from bidwright.amazon import headers
from bidwright.amazon.headers import plain
from intents.values import Frozen, Names

_INFORMATIONAL = "Informational only"
_SUFFIXED = re.compile(r"(.+)\((.+)\)")
_WINDOW = re.compile(r"(?<!\d)(14|30)(?!\d)")
_VALUES = {
    *(value for meanings in headers.MEANINGS for value in meanings),
    *(plain(market.country) for market in MARKETPLACES.values()),
    "ineligible",
}


class _Aliases(Frozen):
    """Under each English spelling, the others that mean the same."""

    headers: dict[str, Names] = {}  # noqa: RUF012
    values: dict[str, Names] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Vocabulary:
    """English spellings, by the `plain` form of others."""

    headers: Mapping[str, str]
    values: Mapping[str, str]

    def english(self, header: str) -> str:
        """A header or a sheet's name in English, or as it is if it has no alias."""
        header = headers.undecorated(header)
        suffixed = _SUFFIXED.fullmatch(header.strip())
        if (
            plain(header) not in self.headers
            and suffixed
            and plain(self.english(suffixed[2])) == plain(_INFORMATIONAL)
        ):
            return f"{self.english(suffixed[1])} ({_INFORMATIONAL})"
        # One alias serves the seller's 7 days and the vendor's 14.
        return self.headers.get(plain(header)) or self.headers.get(plain(_WINDOW.sub("7", header)), header)

    def field_of(self, header: str) -> tuple[str, int] | None:
        return headers.field_of(self.english(header))

    def value(self, cell: str) -> str:
        """A cell's English spelling, as `plain` leaves it."""
        return plain(self.values.get(plain(cell), cell))

    def with_aliases(self, text: str) -> Vocabulary:
        """This vocabulary and that of an alias file, which wins where they differ."""
        form = "Under `headers:` and `values:`, write lines like `Spend: [Dépenses]`, with the English first."
        try:
            aliases = _Aliases.model_validate(yaml.load(text, yaml.CBaseLoader) or {})
        except (yaml.YAMLError, ValidationError) as error:
            raise Refusal("This is not a file of aliases.", form) from error
        unknown = [name for name in aliases.headers if not _is_header(name)]
        if unknown := unknown + [name for name in aliases.values if plain(name) not in _VALUES]:
            raise Refusal(f"“{unknown[0]}” is not an English header or value that Bidwright reads.", form)
        return Vocabulary(
            {**self.headers, **_by_alias(aliases.headers)}, {**self.values, **_by_alias(aliases.values)}
        )


def _is_header(name: str) -> bool:
    known = headers.field_of(name) or headers.field_of(f"{name} ({_INFORMATIONAL})")
    return bool(known) or plain(name) in map(plain, (*headers.SHEETS, _INFORMATIONAL))


def _by_alias(spellings: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    return {
        plain(headers.undecorated(alias)): english
        for english, aliases in spellings.items()
        for alias in aliases
    }


@cache
def built_in() -> Vocabulary:
    vocabulary = Vocabulary({}, {})
    for language in sorted(Path(__file__).with_name("languages").glob("*.yaml")):
        vocabulary = vocabulary.with_aliases(language.read_text(encoding="utf-8"))
    return vocabulary
