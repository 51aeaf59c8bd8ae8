"""The terminal, on which an account's text is only ever text."""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.status import Status
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_HANGING_INDENT = 3
Cell = str | Text


def printable(text: str) -> str:
    """Without the characters that would move the cursor or recolour the screen."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


class Screen:
    def __init__(self, *, stderr: bool = False) -> None:
        on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
        # A file or a pipe has no edge, so nothing is wrapped for it but tables.
        self._wraps = on_terminal
        self._console = Console(
            stderr=stderr, width=None if on_terminal else shutil.get_terminal_size((160, 0)).columns
        )

    def line(self, *parts: Cell, indent: int = 0) -> None:
        text = Text.assemble(*(styled(part) if isinstance(part, str) else part for part in parts))
        hanging = indent + _HANGING_INDENT
        lines = text.wrap(self._console, max(self._console.width - hanging, 20)) if self._wraps else [text]
        for number, line in enumerate(lines):
            self._console.print(Text(" " * (hanging if number else indent)) + line, soft_wrap=True)

    def plain(self, lines: Iterable[str], indent: int) -> None:
        """Unstyled and unwrapped, which is quick enough for many thousands."""
        self._console.file.writelines(f"{' ' * indent}{printable(line)}\n" for line in lines)

    def busy(self) -> Status:
        return self._console.status("")

    def command(self, text: str) -> None:
        """A line to be copied, so never broken."""
        self._console.print(styled(f"  {text}", "cyan"), soft_wrap=True)

    def heading(self, title: str, aside: str = "") -> None:
        self.line()
        self.line(styled(title, "bold"), styled(f"  {aside}" if aside else "", "dim"))

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, header: bool = True) -> None:
        """A name that starts with = keeps its column unwrapped. One with > also aligns it right."""
        table = Table(box=None, show_header=header, header_style="dim", pad_edge=False)
        for column in columns:
            whole = column[:1] in (">", "=")
            table.add_column(
                column.lstrip(">="),
                justify="right" if column.startswith(">") else "left",
                no_wrap=whole,
                overflow="fold",
            )
        for row in rows:
            table.add_row(*(styled(cell) if isinstance(cell, str) else cell for cell in row))
        self._console.print(Padding(table, (0, 0, 0, 2), expand=False))
