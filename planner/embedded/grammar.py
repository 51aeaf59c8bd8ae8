"""The notation as a grammar for one message, in which a pointer can only be that message's words."""

import json
from collections.abc import Iterable

from planner.notation import BETWEEN_REQUESTS, head
from planner.reading import EXCLUDABLE, FLAGS, NAMES, TOPICS_OF, Act, Role
from planner.text import pieces


def _any_of(options: Iterable[str]) -> str:
    return f"({' | '.join(map(json.dumps, options))})"


def grammar_for(message: str) -> str:
    """In Lark, as a single terminal: the lexer is greedy, and could not tell where a pointer ends."""
    heads = {act: [head(act, topic) for topic in TOPICS_OF[act]] for act in Act}
    bare = (Act.AGREE, Act.VAGUE, Act.SETBID, Act.UNSUPPORTED, Act.OUTSIDE)
    pointing = (role for role in Role if role not in (*FLAGS, *NAMES))
    return f"""
        start: READING
        READING: " " REQUEST ({json.dumps(BETWEEN_REQUESTS)} REQUEST)*
        REQUEST: {_any_of(bare)} | HEAD ("; " MARK)*
        HEAD: {_any_of(text for act in Act if act not in bare for text in heads[act])}
        MARK: {_any_of(FLAGS)} | {_any_of(pointing)} " " WORDS | NAME | "not " (NAME | EXCLUDABLE_FLAG)
        EXCLUDABLE_FLAG: {_any_of(role for role in EXCLUDABLE if role in FLAGS)}
        NAME: {_any_of(NAMES)} " " WORDS (" = " /[a-zA-Z0-9]+([ -][a-zA-Z0-9]+){{0,5}}/)?
        WORDS: PIECES & /[^ ;=]([^;=]*[^ ;=])?/ & ~/.*\\+\\+.*/
        PIECES: %regex {json.dumps({"substring_chunks": pieces(message)})}
    """
