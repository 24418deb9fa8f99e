"""Final fits: a candidate's chosen setting on all the training rows, or on every row."""

import math
from collections.abc import Collection
from functools import partial

from fitrank.models import Setting
from fitrank.search.dispatch import Dispatcher, Ticket
from fitrank.search.memory import Memory
from fitrank.search.problem import Job, Trial

Key = tuple[int, str]


class Finals:
    """Asked for early, they share the workers with the search, and fill its idle moments."""

    def __init__(self, dispatcher: Dispatcher, memory: Memory | None) -> None:
        self._dispatcher, self._memory = dispatcher, memory
        self._trials: dict[Key, Trial] = {}
        self._pending: set[Key] = set()

    def request(
        self, split: int, blueprint: Setting, seconds: float, *, model: bool, turn: float = 0
    ) -> Key:
        """Unless the fitted `model` is needed, the cache can answer. A lower `turn` goes first."""
        key = (split, blueprint.key)
        memory = None if key in self._trials or model else self._memory
        if memory and (trial := memory.recall(split, blueprint)):
            self._trials[key] = trial
        known = self._trials.get(key)
        enough = known and (known.model or known.status != "ok" or not model)
        if not enough and key not in self._pending:
            self._pending.add(key)
            job = Job(split, (blueprint,), final=True)
            deliver = partial(self._deliver, blueprint)
            self._dispatcher.add(Ticket(job, (key,), (turn, -seconds), seconds, deliver))
        return key

    def wait(self, keys: Collection[Key], deadline: float = math.inf) -> None:
        self._dispatcher.run(lambda: self._pending.isdisjoint(keys), lambda: deadline)

    def trial(self, key: Key) -> Trial | None:
        return self._trials.get(key)

    def _deliver(self, blueprint: Setting, key: Key, trial: Trial | None) -> None:
        self._pending.discard(key)
        if trial:
            self._trials[key] = trial
            if self._memory:
                self._memory.remember(key[0], blueprint, trial)
