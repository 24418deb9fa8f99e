"""How many folds each setting is allowed, as the trials of a race come in.

A decision waits for every trial that it rests on, and looks at no other. So the order in which
trials end, and with it the number of cores, cannot change the result.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from fitrank.ranking import Judge, survivors
from fitrank.search.state import SettingState

# Under a budget a group is one batch, which fold by fold would keep one core busy and no more.
_LOOKS_IN_A_BUDGET = 2


@dataclass(eq=False)
class _Group:
    """Settings that go through the folds in step, and are now allowed `n_folds`.

    `waiting` holds, by candidate, those whose trials are not all in. `went_on` holds who went on
    after so many folds.
    """

    states: Sequence[SettingState]
    n_folds: int = 0
    waiting: dict[int, set[SettingState]] = field(default_factory=dict)
    went_on: dict[int, list[SettingState]] = field(default_factory=dict)
    over: bool = False


class Race:
    """After a fold, a setting meets the rest of its candidate, and then the other candidates.

    Those are its own group's, and what was left of each earlier group after as many folds.
    The candidates with the indexes in `spared` are never dropped.
    """

    def __init__(
        self,
        judge: Judge,
        groups: Sequence[Sequence[SettingState]],
        keep_each: bool,
        spared: Collection[int],
    ) -> None:
        self._judge, self._keep_each, self._spared = judge, keep_each, spared
        self._n_folds = len(judge.validation.folds)
        self._groups = [_Group(states) for states in groups]
        self._group_of = {state: group for group in self._groups for state in group.states}
        self.leaders: set[SettingState] = set()
        """Those that have held their own, so that others may have lost to them."""
        for group in self._groups:
            self._allow(group, 1)

    def advance(self, changed: Iterable[SettingState]) -> list[SettingState]:
        """Take the decisions that these settings held up. Returns the settings affected."""
        affected: list[SettingState] = []
        ready = False
        for state in changed:
            group = self._group_of[state]
            waiting = group.waiting.get(state.candidate, ())
            if state in waiting and not state.waiting:
                group.waiting[state.candidate].remove(state)
                if not waiting:
                    del group.waiting[state.candidate]
                    own = [each for each in group.states if each.candidate == state.candidate]
                    affected += self._drop_those_behind(own, [], group.n_folds)
                    ready = ready or not group.waiting
        return affected + self._next_folds() if ready else affected

    def _next_folds(self) -> list[SettingState]:
        affected: list[SettingState] = []
        least = self._n_folds
        for number, group in enumerate(self._groups):
            if not group.over and not group.waiting and group.n_folds < least:
                affected += self._decide(group, self._groups[:number])
            least = least if group.over else min(least, group.n_folds)
        return affected

    def _decide(self, group: _Group, earlier: Sequence[_Group]) -> list[SettingState]:
        n_folds, running = group.n_folds, [state for state in group.states if state.running]
        rivals = [state for each in earlier for state in each.went_on.get(n_folds, ())]
        if rivals or len({state.candidate for state in running}) > 1:
            self._drop_those_behind(running, rivals, n_folds)
        group.went_on[n_folds] = [state for state in running if state.running]
        last_look = len(self._groups) > 1 and n_folds == _LOOKS_IN_A_BUDGET
        self._allow(group, self._n_folds if last_look else n_folds + 1)
        return running

    def _allow(self, group: _Group, n_folds: int) -> None:
        group.n_folds, running = n_folds, [state for state in group.states if state.running]
        group.over = n_folds == self._n_folds or not running
        for state in running:
            state.allowed = n_folds
            if not group.over:
                group.waiting.setdefault(state.candidate, set()).add(state)

    def _drop_those_behind(
        self, states: Sequence[SettingState], rivals: Sequence[SettingState], n_folds: int
    ) -> list[SettingState]:
        running = [state for state in states if state.running]
        everyone = sorted([*rivals, *running], key=_cheapest_first)
        if running and len(everyone) > 1:
            entries = [(state.candidate, state.output(n_folds)) for state in everyone]
            goes_on = survivors(self._judge, n_folds, entries, self._keep_each)
            behind = {state for state, on in zip(everyone, goes_on, strict=True) if not on}
            why = f"It was behind in the race after {n_folds} of {self._n_folds} folds."
            for state in behind.intersection(running):
                if state.candidate not in self._spared:
                    state.dropped = why
        self.leaders.update(state for state in running if state.running)
        return running


def _cheapest_first(state: SettingState) -> tuple[float, ...]:
    return state.candidate, state.seconds, state.position
