"""What a saved model knows besides its pipeline."""

from dataclasses import dataclass, field, replace

from fitrank.analysis import Expectations, Profile
from fitrank.decisions import CostSpec, Rule
from fitrank.errors import ConfigError
from fitrank.predictor.spread import Spread
from fitrank.ranking import Interval
from fitrank.tables import Column, ReadOptions

FITTED_AGAIN = (
    "This model was fitted again, and what its run measured is about the old rows. "
    "Run the benchmark on the new ones."
)


@dataclass(frozen=True)
class Card:
    """All of it is stored as JSON.

    `setting` is a position in the candidate's grid. `inputs` go to the pipeline, and
    `cost_columns` to the rule. `missing` and `types` are the keys of `data` with which the
    training table was read. New rows are held against `profile` and `expectations`.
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
    spread: Spread | None = None

    def __repr__(self) -> str:
        return f"<Card of {self.label} for {self.target.name!r}>"

    @property
    def columns(self) -> tuple[Column, ...]:
        """All that a row must have to be predicted."""
        needed = self.cost_columns if self.rule.least_cost else ()
        return tuple(dict.fromkeys((*self.inputs, *needed)))

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(missing=self.missing, types=self.types, target=self.target.name)

    def unmeasured(self) -> Card:
        """For the same pipeline fitted on other rows."""
        return replace(self, expected=None, profile={}, expectations=None, spread=None)

    def spread_for(self, level: float) -> Spread:
        """Refuses a level at which there can be no interval."""
        if self.expected is None:
            raise ConfigError(f"There is no interval. {FITTED_AGAIN}")
        if self.spread is None:
            raise ConfigError(
                "An interval is for regression, and this model predicts classes. "
                "Its probabilities say how sure it is."
            )
        self.spread.check(level)
        return self.spread
