"""A run's model: in memory, in a file that is opened only on demand, or absent for a reason."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fitrank.errors import FitRankError
from fitrank.predictor.card import Card
from fitrank.predictor.model import Model
from fitrank.predictor.model_file import (
    MODEL_FILE,
    NO_MODEL_FILE,
    Unsavable,
    copy_model,
    open_model,
    read_card,
    save_model,
    why_no_model,
)
lazy from fitrank.predictor.estimator import Estimator


@dataclass(frozen=True)
class Saved:
    """False when there is no model, and then `reason` says why."""

    reason: str = ""
    _card: Card | None = None
    _source: Model | Path | None = None
    _trust: Collection[str] = ()

    @staticmethod
    def of(model: Model) -> Saved:
        return Saved("", model.card, model)

    @staticmethod
    def absent(reason: str) -> Saved:
        return Saved(reason)

    @staticmethod
    def in_folder(folder: Path, trust: Collection[str]) -> Saved:
        file = (folder / MODEL_FILE).absolute()
        if not file.exists():
            return Saved.absent(why_no_model(folder))
        return Saved("", read_card(file), file, trust)

    def __bool__(self) -> bool:
        return self._source is not None

    @property
    def card(self) -> Card:
        if self._card is None:
            raise FitRankError(self.reason)
        return self._card

    def under(self, card: Card) -> Saved:
        return replace(self, _card=card)

    @cached_property
    def _model(self) -> Model:
        if (source := self._source) is None:
            raise FitRankError(self.reason)
        model = open_model(source, self._trust) if isinstance(source, Path) else source
        return model.under(self.card)

    def estimator(self) -> Estimator:
        """A new one each time, since its `fit` changes it."""
        return Estimator.around(self._model)

    def write(self, folder: Path) -> None:
        """A model that cannot be stored leaves a note in its place, and costs nothing else."""
        try:
            if isinstance(self._source, Path):
                copy_model(self._source, folder / MODEL_FILE, self.card)
            elif self:
                save_model(self._model, folder / MODEL_FILE)
        except Unsavable as error:
            logging.getLogger("fitrank").warning("No model is saved. %s", error)
            (folder / NO_MODEL_FILE).write_text(f"{error}\n", encoding="utf-8")
