"""A reading in few tokens: `efficiency; acos 25%; products mugs; not product blue ++ pause; brand`.

The embedded model writes this in place of JSON, which would take it three times as long.
"""

from planner.reading import EXCLUDABLE, FLAGS, Act, Mark, Reading, Request, Role, Topic

BETWEEN_REQUESTS = " ++ "


def write(reading: Reading) -> str:
    return BETWEEN_REQUESTS.join(
        ";".join([head(request.act, request.topic), *map(_write_mark, request.marks)])
        for request in reading.requests
    )


def head(act: Act, topic: Topic | None) -> str:
    return " ".join(word for word in (act, topic) if word and word != Act.SET)


def _write_mark(mark: Mark) -> str:
    parts = [mark.excluded and "not", mark.role, mark.words, mark.english and f"= {mark.english}"]
    return "".join(f" {part}" for part in parts if part)


def parse(text: str) -> Reading:
    """Raises ValueError on anything that `write` would not have written."""
    return Reading(
        requests=[
            _parse_request(line)
            for line in text.strip().replace("\n", BETWEEN_REQUESTS).split(BETWEEN_REQUESTS)
        ]
    )


def _parse_request(line: str) -> Request:
    start, *marks = line.split(";")
    words = start.split()
    act, *topic = words if words and words[0] in list(Act) else [Act.SET, *words]
    return Request(
        act=Act(act), topic=Topic(" ".join(topic)) if topic else None, marks=list(map(_parse_mark, marks))
    )


def _parse_mark(text: str) -> Mark:
    pointer, _, english = text.strip().partition(" = ")
    role, _, words = pointer.removeprefix("not ").partition(" ")
    mark = Mark(
        role=Role(role),
        excluded=pointer.startswith("not "),
        words=words.strip() or None,
        english=english or None,
    )
    if (mark.role in FLAGS) == bool(mark.words) or (mark.excluded and mark.role not in EXCLUDABLE):
        raise ValueError(f"{text.strip()!r} is not a mark")
    return mark
