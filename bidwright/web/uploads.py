"""Uploaded files into a scratch folder, under their own names, which may hold their dates."""

import re
from collections.abc import Sequence
from pathlib import Path
from shutil import copyfileobj

from fastapi import UploadFile

from ad_account.errors import Refusal


def save(uploads: Sequence[UploadFile], folder: Path) -> list[Path]:
    paths = []
    for number, upload in enumerate(each for each in uploads if each.filename):
        name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", upload.filename or "")[-1])
        path = folder / str(number) / (name.encode()[:200].decode(errors="ignore").strip(". ") or "file")
        path.parent.mkdir()
        with path.open("wb") as file:
            copyfileobj(upload.file, file)
        paths.append(path)
    if not paths:
        raise Refusal("No file was chosen.", "Drop a bulk sheet on the page, or choose one.")
    return paths


def by_name(refusal: Refusal, paths: Sequence[Path]) -> Refusal:
    """The same refusal, naming each file as its owner knows it."""
    place = refusal.place
    for path in paths:
        place = place and place.replace(str(path), path.name)
    return Refusal(refusal.cause, refusal.remedy, place=place)
