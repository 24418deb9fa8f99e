"""A run's model: in memory, in a file that is opened only on demand, or absent for a reason."""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fitrank.errors import FitRankError
from fitrank.predictor.card import Card
from fitrank.predictor.model_file import (
    MODEL_FILE,
    NO_MODEL_FILE,
    Unsavable,
    copy_model,
    load_model,
    read_card,
    save_model,
    why_no_model,
)

if TYPE_CHECKING:
    from fitrank.predictor.model import Model


@dataclass(frozen=True)
class InMemory:
    model: Model

    @property
    def card(self) -> Card:
        return self.model.card

    def under(self, card: Card) -> InMemory:
        return InMemory(self.model.of(self.model.fitted_, card))

    def write(self, folder: Path) -> None:
        """A model that cannot be stored leaves a note in its place, and costs nothing else."""
        try:
            save_model(self.model, folder / MODEL_FILE)
        except Unsavable as error:
            logging.getLogger("fitrank").warning("No model is saved. %s", error)
            (folder / NO_MODEL_FILE).write_text(f"{error}\n", encoding="utf-8")


@dataclass(frozen=True)
class OnDisk:
    file: Path
    card: Card
    trust: Collection[str] = ()

    @cached_property
    def model(self) -> Model:
        loaded = load_model(self.file, self.trust)
        return loaded.of(loaded.fitted_, self.card)

    def under(self, card: Card) -> OnDisk:
        return OnDisk(self.file, card, self.trust)

    def write(self, folder: Path) -> None:
        copy_model(self.file, folder / MODEL_FILE, self.card)


@dataclass(frozen=True)
class Absent:
    reason: str

    @property
    def model(self) -> Model:
        raise FitRankError(self.reason)


Kept = InMemory | OnDisk | Absent


def kept_in(folder: Path, trust: Collection[str]) -> Kept:
    file = (folder / MODEL_FILE).absolute()
    if not file.exists():
        return Absent(why_no_model(folder))
    return OnDisk(file, read_card(file), trust)
