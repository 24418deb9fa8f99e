"""What a saved model knows besides its pipeline."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from fitrank.decisions import CostSpec, Rule
from fitrank.errors import ConfigError
from fitrank.predictor.intervals import Intervals
from fitrank.ranking import Interval
from fitrank.tables import Column, ReadOptions
from fitrank.training_rows import Expectations, Profile, RowHashes

FITTED_AGAIN = (
    "This model was fitted again, and what its run measured is about the old rows. "
    "Run the benchmark on the new ones."
)


@dataclass(frozen=True, kw_only=True)
class Card:
    """All of it is stored as JSON.

    `setting` is a position in the candidate's grid. `inputs` go to the pipeline, and
    `cost_columns` to the rule. `missing`, `types`, `weight`, `group` and `time` are the
    run's keys of `data`. New rows are held against `profile`, `expectations` and `hashes`.
    """

    label: str
    setting: int | None
    target: Column
    inputs: tuple[Column, ...]
    metric: str
    expected: Interval | None
    positive: int | None = None
    rule: Rule = field(default_factory=Rule)
    costs: CostSpec | None = None
    cost_columns: tuple[Column, ...] = ()
    missing: tuple[str, ...] | None = None
    types: dict[str, str] = field(default_factory=dict)
    profile: dict[str, Profile] = field(default_factory=dict)
    expectations: Expectations | None = None
    hashes: RowHashes | None = None
    intervals: Intervals | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None

    def __repr__(self) -> str:
        return f"<Card of {self.label} for {self.target.name!r}>"

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """All that a row must have to be predicted."""
        needed = self.cost_columns if self.rule.least_cost else ()
        return tuple(dict.fromkeys((*self.inputs, *needed)))

    @cached_property
    def read_options(self) -> ReadOptions:
        return ReadOptions(missing=self.missing, types=self.types, target=self.target.name)

    def unmeasured(self, profile: dict[str, Profile]) -> Card:
        """For the same pipeline fitted on other rows, whose labels are taken as they come."""
        target = Column(self.target.name, self.target.kind)
        return replace(
            self,
            target=target,
            expected=None,
            profile=profile,
            expectations=None,
            hashes=None,
            intervals=None,
        )

    def intervals_at(self, level: float) -> Intervals:
        """Refuses a level at which there can be no interval."""
        if self.expected is None:
            raise ConfigError(f"There is no interval. {FITTED_AGAIN}")
        if self.intervals is None:
            raise ConfigError(
                "An interval is for regression, and this model predicts classes. "
                "Its probabilities say how sure it is."
            )
        self.intervals.check(level)
        return self.intervals
