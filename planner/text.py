"""A message as the model is given it, and as its words are compared."""

import re
import unicodedata

from text_to_num import alpha2digit

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl")
# Scripts written without spaces, in which each character may start a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(rf"\d+(?:[.,]\d+)*|(?<![\w.])\.\d+|[^\W\d_{UNSPACED}]+|.")


def tidy(message: str) -> str:
    """On one line, with no invisible characters, and with full-width forms made plain."""
    spaced = " ".join(unicodedata.normalize("NFKC", message).split())
    return " ".join("".join(filter(str.isprintable, spaced)).split())


def pieces(text: str) -> list[str]:
    """Words, whole numbers and single signs. A pointer may not start or end inside one."""
    return _PIECE.findall(text)


def places(words: str, message: str) -> list[tuple[int, int]]:
    """Where the words stand in the message, letter case aside."""
    edges = {0, *(piece.end() for piece in _PIECE.finditer(message))}
    found = re.finditer(f"(?=({re.escape(words)}))", message, re.IGNORECASE) if words else ()
    return [match.span(1) for match in found if edges.issuperset(match.span(1))]


def unaccented(text: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return unicodedata.normalize("NFC", plain)


def language_of_number(words: str) -> str | None:
    """The first language in which some of these words are a number."""
    return next((code for code in LANGUAGES if in_digits(words, code) != words), None)


def in_digits(text: str, language: str) -> str:
    digits: str = alpha2digit(text, language, threshold=0)
    return digits
