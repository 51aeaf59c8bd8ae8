"""The folder in which a training keeps its work, so that an interrupted one goes on where it stopped."""

import shutil
from collections.abc import Callable
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

Tensors = dict[str, Tensor]


class OtherTraining(Exception):
    """The folder holds an interrupted training with other settings or data."""


class Workshop:
    def __init__(self, folder: Path, settings: str) -> None:
        self._folder, label = folder, folder / "settings.txt"
        self.resumed = folder.exists() and any(folder.iterdir())
        if self.resumed and (not label.exists() or label.read_text() != settings):
            raise OtherTraining
        folder.mkdir(exist_ok=True)
        if not self.resumed:
            label.write_text(settings)

    def load(self, name: str) -> Tensors | None:
        path = self._folder / f"{name}.safetensors"
        return load_file(path) if path.exists() else None

    def save(self, name: str, tensors: Tensors) -> None:
        staged = self._folder / "staged"
        save_file({key: value.detach().cpu().contiguous() for key, value in tensors.items()}, staged)
        staged.replace(self._folder / f"{name}.safetensors")

    def kept(self, name: str, make: Callable[[], Tensors]) -> Tensors:
        if (tensors := self.load(name)) is None:
            self.save(name, tensors := make())
        return tensors

    def clear(self) -> None:
        shutil.rmtree(self._folder)
