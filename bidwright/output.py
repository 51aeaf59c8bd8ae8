"""Files that appear whole or not at all."""

from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Self
from uuid import uuid4

from ad_account.errors import Refusal


class StagedFile:
    """What is written inside the `with` block takes the place of `path` only if the block ends well."""

    def __init__(self, path: Path, *, not_over: Sequence[Path] = ()) -> None:
        self.path, self._draft = path, path.parent / f".{uuid4().hex}.part"
        if path.is_dir():
            raise Refusal("This is a folder.", "Give a file's name.", place=str(path))
        if path.exists() and any(other.exists() and path.samefile(other) for other in not_over):
            raise Refusal(
                "Writing here would destroy one of this command's inputs.",
                "Give another name.",
                place=str(path),
            )

    def write(self, content: bytes) -> None:
        try:
            self._draft.write_bytes(content)
        except OSError as error:
            raise self._refusal(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, failure: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        try:
            if failure is None:
                self._draft.replace(self.path)
        except OSError as error:
            raise self._refusal(error) from error
        finally:
            if self._draft.exists():
                self._draft.unlink()

    def _refusal(self, error: OSError) -> Refusal:
        return Refusal(
            f"It cannot be written: {error.strerror}.",
            "Check the folder, and close the file if it is open.",
            place=str(self.path),
        )


def write_file(path: Path, content: bytes, *, not_over: Sequence[Path] = ()) -> None:
    with StagedFile(path, not_over=not_over) as file:
        file.write(content)
