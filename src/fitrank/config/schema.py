"""Every key of a configuration. None stands for a choice that waits for the data."""

from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    WrapValidator,
    model_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from fitrank.config import shorthand
from fitrank.config.shorthand import Range
from fitrank.config.values import (
    NOT_A_FLAG,
    DottedName,
    FilePath,
    Flag,
    FolderName,
    Gap,
    Key,
    Label,
    Many,
    MetricName,
    Seconds,
    Share,
    TableSource,
    Text,
    Texts,
    as_list,
    choice,
    many,
    one_of,
    refusing,
    typed_as,
)
from fitrank.data import MAX_FOLDS
from fitrank.decisions import Constraint, CostSpec
from fitrank.tables import type_refusal

CONSTRAINTS = ("recall", "precision", "flag_rate")

# A union reports one mistake once for each member, so validators pick the member themselves.
_adapter = cache(TypeAdapter)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        keys = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: item for key, item in value.items() if item is not None or key not in keys}


def _cores(n_jobs: int) -> int | None:
    if n_jobs < 1 and n_jobs != -1:
        raise ValueError(f"Expected a number of cores, or -1 for all of them, and found {n_jobs}.")
    return None if n_jobs == -1 else n_jobs


class Project(Section):
    name: FolderName = "fitrank"
    """Results go to <output_dir>/<name>_<date>_<time>/."""
    output_dir: FilePath = "runs"
    """The folder that holds results folders."""
    random_state: Annotated[int, Field(ge=0, lt=2**32), NOT_A_FLAG] = 42
    """Seeds the split, the folds and every estimator that takes a seed."""
    n_jobs: Annotated[int, NOT_A_FLAG, AfterValidator(_cores)] | None = None
    """Cores to use. All usable cores unless given."""
    allowed_modules: Annotated[list[DottedName], many(str)] = []
    """Packages besides sklearn that a model's class may be imported from."""
    cluster: str | None = None
    """The address of a Dask scheduler."""


def _all_or_names(value: Any, handler: Any) -> Any:
    if value == []:
        raise ValueError("The list is empty. Name some columns, or write: all")
    return "all" if value == "all" else _adapter(list[str]).validate_python(as_list(value))


DatasetName = Literal["iris", "wine", "breast_cancer", "digits", "diabetes"]


class Data(Section):
    path: TableSource | None = Field(default=None, repr=False)
    """The table: a file, a folder or a glob of files, or a database's URL."""
    query: Text | None = None
    """The SQL that gives the rows of a database. By default, its only table."""
    dataset: Annotated[DatasetName, one_of("an embedded data set", DatasetName)] | None = None
    """An embedded data set, instead of a path."""
    target: Text = ""
    """The column to predict. Rows without a value are left out and counted."""
    features: Annotated[Literal["all"] | Texts, WrapValidator(_all_or_names)] = "all"
    """The columns to predict from. `all` leaves out the weight, group, fold and time columns."""
    exclude: Texts = []
    """Columns to leave out, instead of listing the features."""
    positive: Label | None = None
    """The class that precision, recall, costs and thresholds are about."""
    weight: Text | None = None
    """A column of row weights, used in fitting and in every metric."""
    group: Text | None = None
    """A column of groups. No group sits on both sides of a split."""
    time: Text | None = None
    """A column of times. The test set is the latest rows, and folds train on the past."""
    fold: Text | None = None
    """A column that gives your own folds."""
    keep_copies_together: Flag | None = None
    """Keep copies of a row on one side of every split. On when no models are listed."""
    missing: Texts | None = None
    """The spellings that mean missing."""
    encoding: Text | None = None
    """The encoding of a text file, such as cp1252."""
    sheet: Annotated[str | int, BeforeValidator(shorthand.read_sheet)] | None = None
    """The sheet of a workbook."""
    types: dict[Key, Annotated[str, refusing(type_refusal)]] = {}
    """How to read a column whose cells leave it open: a type, or a date format."""

    @model_validator(mode="before")
    @classmethod
    def _embedded_target(cls, value: Any) -> Any:
        embedded = isinstance(value, dict) and value.get("dataset")
        return value | {"target": "target"} if embedded and value.get("target") is None else value


class Step(Section):
    """`options` holds an imputer's `strategy`, or a scaler's or an encoder's `kind`."""

    name: str
    options: dict[str, Any] = {}

    @model_serializer
    def _write(self) -> Any:
        return shorthand.write_step(self.name, self.options)


class Group(Section):
    columns: Annotated[Texts, Field(min_length=1)]
    """The columns that these steps apply to."""
    steps: Annotated[
        Many[Annotated[Step, BeforeValidator(shorthand.read_step)]],
        typed_as(shorthand.STEPS_SCHEMA),
    ] = []
    """imputer, scaler, encoder and text, applied in order and fitted inside each fold."""


class ReductionSpec(Section):
    name: str
    options: dict[str, list[Any]] | None = None

    @model_serializer
    def _write(self) -> Any:
        return self.name if self.options is None else {self.name: self.options}


Values = Annotated[
    list[Any] | Range,
    PlainValidator(shorthand.read_values_or_range),
    PlainSerializer(shorthand.write_values),
    typed_as(shorthand.VALUES_SCHEMA),
]
Grid = dict[Key, Values]
Calibration = Literal["sigmoid", "isotonic"]
Form = Literal["none", "native", "ordinal", "scaled", "smooth", "engineered"]
TargetForm = Literal["standard", "relative", "log"]


def _grid_or_grids(value: Any, handler: Any) -> Any:
    several = isinstance(value, list) and len(value) > 0
    return _adapter(list[Grid] if several else Grid).validate_python(value)


class ModelSpec(Section):
    model_config = ConfigDict(populate_by_name=True)

    name: str | None = None
    """A named model. See: fitrank list models"""
    class_: DottedName | None = Field(None, alias="class")
    """An estimator's import path, in sklearn or in project.allowed_modules."""
    params: Annotated[Grid | list[Grid], WrapValidator(_grid_or_grids)] | None = None
    """Values to try for each parameter, or a list of such grids. They replace the default grid."""
    calibrate: Annotated[Calibration, one_of("a calibration", Calibration)] | None = None
    """Calibrate the model's probabilities."""
    early_stopping: Flag = False
    """Let a boosted model find its own number of rounds."""
    preprocessing: Annotated[Form, one_of("a model's preprocessing", Form)] | None = None
    """This model's input: none is the typed columns as a frame. The rest are forms of auto."""
    target: Annotated[TargetForm, one_of("a form of the target", TargetForm)] | None = None
    """Fit on the target standardised, divided by its mean, or as its logarithm."""
    estimator: SkipJsonSchema[Any] = Field(None, exclude=True)

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if self.estimator is None and (self.name is None) == (self.class_ is None):
            raise ValueError("Give a model either a name or a class. See: fitrank list models")
        return self


Search = Literal["grid", "random", "race"]
Split = Literal["auto", "random"]


class Evaluation(Section):
    test_size: Share = 0.2
    """The share of rows held back to check the result."""
    test_data: TableSource | None = Field(default=None, repr=False)
    """A second file to test on, instead of a share."""
    split: Annotated[Split, one_of("a split", Split)] = "auto"
    """random says that new rows will be a random sample, so no group or time is looked for."""
    cv: Annotated[int, Field(ge=2, le=MAX_FOLDS), NOT_A_FLAG] = 5
    """The number of folds."""
    repeats: Annotated[int, Field(ge=1, le=100), NOT_A_FLAG] = 1
    """How many times to draw the folds."""
    gap: Gap = 0
    """The time left out between training and validation: 7d for dates, otherwise a number."""
    drift: Flag = False
    """The table changes with time, so expect the periods' trend to go on. On for a found time."""
    search: Annotated[Search, one_of("a search", Search)] | None = None
    """How to try settings. grid when models are listed, otherwise race."""
    n_iter: Annotated[int, Field(ge=1), NOT_A_FLAG] = 20
    """How many settings a random search draws for each candidate."""
    blend: Flag | None = None
    """Add the candidate blend, a weighted mean of the others. On when no models are listed."""
    time_budget: Seconds | None = None
    """Seconds for the whole command, saving included."""
    fit_timeout: Seconds | None = None
    """Seconds for one fit."""
    primary_metric: MetricName | None = None
    """Picks the parameters inside a candidate, and ranks the candidates."""
    metrics: Annotated[list[MetricName], many(str)] | None = None
    """Further metrics, for information."""
    slices: Texts = []
    """Columns by which the report breaks the score down."""


def _threshold(value: Any) -> Any:
    if isinstance(value, Constraint) or type(value) in (int, float):
        return value if isinstance(value, Constraint) else shorthand.read_level(value)
    if not (isinstance(value, dict) and len(value) == 1):
        if str(value).lower() == "auto":
            return "auto"
        raise ValueError("Expected auto, a number, or one constraint such as {recall: 0.9}.")
    [(word, level)] = value.items()
    kind: Any = choice(word, CONSTRAINTS, "a constraint")
    return Constraint(kind, shorthand.read_level(level))


Threshold = Annotated[
    Literal["auto"] | float | Constraint,
    PlainValidator(_threshold),
    PlainSerializer(lambda v: {v.kind: v.level} if isinstance(v, Constraint) else v),
    typed_as(shorthand.threshold_schema(CONSTRAINTS)),
]


class Decision(Section):
    threshold: Threshold | None = None
    """auto, a number, or a constraint: {recall: 0.9}, {precision: 0.8} or {flag_rate: 0.1}."""
    costs: CostSpec | None = None
    """What each mistake costs. Makes cost the default primary metric."""


Format = Literal["csv", "json", "markdown"]
Saved = Literal["winner", "recommended"]
Refit = Literal["train", "all"]


class Output(Section):
    formats: Annotated[list[Annotated[Format, one_of("a format", Format)]], many(Format)] = [
        "csv",
        "json",
        "markdown",
    ]
    """The formats of the leaderboard."""
    save_best_model: Flag = True
    """Write best_model.skops."""
    model: Annotated[Saved, one_of("a model to save", Saved)] = "winner"
    """Which model to save."""
    refit: Annotated[Refit, one_of("a way to refit", Refit)] | None = None
    """The rows that the saved model is fitted on. train when models are listed, otherwise all."""
    report: Flag = True
    """Write report.html."""


def _auto_or_groups(value: Any, handler: Any) -> Any:
    if isinstance(value, str):
        return "auto" if choice(value, ["auto", "none"], "a preprocessing") == "auto" else {}
    if not isinstance(value, dict) or any(
        isinstance(value.get(k), list) for k in ("columns", "steps")
    ):
        raise ValueError(
            "Expected auto, or named groups, as in: numbers: {columns: [age], steps: [scaler]}"
        )
    return _adapter(dict[Key, Group]).validate_python(value)


Task = Literal["classification", "regression"]
Models = Annotated[
    list[Annotated[ModelSpec, BeforeValidator(shorthand.read_model)]],
    refusing(lambda models: None if models else "Name a model, or remove the key."),
    BeforeValidator(as_list, json_schema_input_type=list[str | ModelSpec] | str | ModelSpec),
]


class Config(Section):
    """A FitRank configuration."""

    project: Project = Field(default_factory=Project)
    """Where results go, the seed, and the cores to use."""
    data: Data = Field(default_factory=Data)
    """The table, and what its columns are for."""
    task: Annotated[Task, one_of("a task", Task)] | None = None
    """Inferred from the target unless given."""
    preprocessing: (
        Annotated[Literal["auto", "none"] | dict[str, Group], WrapValidator(_auto_or_groups)] | None
    ) = None
    """auto, or named groups of columns with their steps. Other columns pass through."""
    reduction: Annotated[
        Many[Annotated[ReductionSpec, BeforeValidator(shorthand.read_reduction)]],
        AfterValidator(lambda specs: specs or [ReductionSpec(name="none")]),
        typed_as(shorthand.REDUCTIONS_SCHEMA),
    ] = Field(default_factory=lambda: [ReductionSpec(name="none")])
    """Each is crossed with each model. See: fitrank list reductions"""
    models: Models | None = None
    """The models to rank. Leave the key out to have them chosen for you."""
    evaluation: Evaluation = Field(default_factory=Evaluation)
    """The splits, the search and the metrics."""
    decision: Decision = Field(default_factory=Decision)
    """How scores become decisions."""
    output: Output = Field(default_factory=Output)
    """What is saved."""


def changed[S: BaseModel](section: S, **changes: Any) -> S:
    """A copy with these keys set. A dict changes keys of the section that it is given for."""
    update = {
        key: changed(getattr(section, key), **value)
        if isinstance(value, dict) and isinstance(getattr(section, key), BaseModel)
        else value
        for key, value in changes.items()
    }
    return section.model_copy(update=update)


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a configuration file, short forms included, for editors."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
