"""`bidwright chat`: one reply for each line of standard input."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress

from ad_account.wording import count
from bidwright.api import Bidwright
from bidwright.cli import parts
from bidwright.cli.console import Screen, styled

_LEAVE = ("exit", "quit", "bye")
_COLOURS = {"clarify": "yellow", "refuse": "red"}


def converse(bidwright: Bidwright, *, confirmed: bool, as_json: bool) -> None:
    chat, screen, waiting = bidwright.chat(confirmed=confirmed), Screen(), False
    at_terminal = sys.stdin.isatty() and not as_json
    if at_terminal:
        goals = bidwright.goals()
        screen.line(
            styled(f"Account {goals.account}", "bold"), f", {count(len(goals.goals), 'goal')} in force."
        )
        screen.line("State a goal, ask a question, or say “suggest a plan” or “help”. “quit” ends.")
        chat.prepare()
    for message in _typed() if at_terminal else sys.stdin:
        with screen.busy() if at_terminal else nullcontext():
            turn = chat.say(message)
        waiting = turn.proposed is not None
        if as_json:
            print(turn.model_dump_json(ensure_ascii=True), flush=True)
        else:
            parts.reply(turn.reply, screen, _COLOURS.get(turn.outcome, ""))
            screen.line()
    if waiting:
        print("The last proposal had no yes, so it was not applied.", file=sys.stderr)


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  Importing it gives input() its line editing and history.
    with suppress(EOFError):
        while (message := input("> ")).strip().lower() not in _LEAVE:
            yield message
