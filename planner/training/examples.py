"""Labelled phrases, varied so that the model learns their shapes and not their names and numbers."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from planner import notation
from planner.reading import DATES, NAMES, NUMBERS, SCOPES, Act, Mark, Reading, Role
from planner.text import tidy

PHRASES = Path(__file__).parent / "phrases"
_CONNECTIVES = (", ", ". ", " and ", ", and ", ". also ", " + ", "; ", ", plus ")


@dataclass(frozen=True)
class Example:
    message: str
    reading: Reading
    in_english: bool

    @property
    def marks(self) -> list[Mark]:
        return [mark for request in self.reading.requests for mark in request.marks]

    def reworded(self, old: str, new: str) -> Example:
        """With `new` for `old` in message and marks alike, unless a mark would then point at nothing."""
        word = re.compile(rf"(?<![^\W_])(?<!\d[.,]){re.escape(old)}(?![^\W_]|[.,]\d)")
        message, label = (
            word.sub(lambda _: new, text) for text in (self.message, notation.write(self.reading))
        )
        try:
            changed = Example(message, notation.parse(label), self.in_english)
        except ValueError:
            return self
        same_shape = [mark.role for mark in changed.marks] == [mark.role for mark in self.marks]
        return (
            changed if same_shape and all((mark.words or "") in message for mark in changed.marks) else self
        )


def _lines(path: Path) -> list[str]:
    return [tidy(line) for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def read_phrases() -> list[Example]:
    return [
        Example(message, notation.parse(label), in_english=path.stem != "languages")
        for path in sorted(PHRASES.glob("*.txt"))
        for message, label in (line.split(" => ") for line in _lines(path))
    ]


def varied(phrases: list[Example], rng: random.Random) -> Iterator[Example]:
    """One pass over the phrases in a random order, with a few more made by joining two."""
    spans: dict[Role, list[str]] = defaultdict(list)
    for mark in (mark for phrase in phrases if phrase.in_english for mark in phrase.marks):
        spans[mark.role] += [mark.words] if mark.words else []
    single = [
        phrase
        for phrase in phrases
        if phrase.in_english
        and len(phrase.message) < 50
        and [request.act for request in phrase.reading.requests] == [Act.SET]
    ]
    joined = filter(
        None, (_joined(rng.choice(single), rng.choice(single), rng) for _ in range(len(phrases) // 16))
    )
    examples = [*phrases, *joined]
    rng.shuffle(examples)
    asides = _lines(PHRASES.parent / "asides.txt")
    for example in examples:
        if example.in_english and len(example.message) < 45 and example.marks and rng.random() < 0.08:
            parts = [example.message.rstrip(".!"), rng.choice(asides).rstrip(".!")][:: rng.choice([1, 1, -1])]
            example = replace(example, message=rng.choice([", ", ". ", " - "]).join(parts))
        yield _vary(example, spans, rng)


def _joined(first: Example, second: Example, rng: random.Random) -> Example | None:
    """Where only one has a scope or dates, a reader might take them to hold for both."""
    for roles in (SCOPES, DATES):
        if len({any(mark.role in roles for mark in each.marks) for each in (first, second)}) > 1:
            return None
    message = first.message.rstrip(".!?") + rng.choice(_CONNECTIVES) + second.message
    return Example(message, Reading(requests=first.reading.requests + second.reading.requests), True)


def _vary(example: Example, spans: dict[Role, list[str]], rng: random.Random) -> Example:
    for mark in example.marks:
        if mark.words and mark.role in NUMBERS and rng.random() < 0.6:
            other = re.sub(r"[1-9]", lambda _: rng.choice("123456789"), mark.words)
            example = example.reworded(mark.words, other)
        elif mark.words and mark.role in NAMES and example.in_english and rng.random() < 0.5:
            example = example.reworded(mark.words, rng.choice(spans[mark.role]))
    words = re.findall(r"\b[a-z]{4,}\b", example.message)
    if words and example.in_english and rng.random() < 0.15:
        word = rng.choice(words)
        at = rng.randrange(1, len(word) - 1)
        slip = rng.choice([word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1]])
        if not any(word in (mark.words or "") for mark in example.marks):
            return Example(
                example.message.replace(word, word[:at] + slip + word[at + 2 :], 1), example.reading, True
            )
        example = example.reworded(word, word[:at] + slip + word[at + 2 :])
    if rng.random() < 0.15:
        lowered = notation.parse(notation.write(example.reading).lower())
        example = Example(
            example.message.lower().rstrip(".!?") or example.message, lowered, example.in_english
        )
    return example
