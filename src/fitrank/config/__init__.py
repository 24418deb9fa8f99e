"""The configuration's schema, and reading it."""

lazy from fitrank.config.document import KeyPath, Problems
lazy from fitrank.config.loading import Source, from_mapping, load_config, load_decision
lazy from fitrank.config.problems import explain
lazy from fitrank.config.schema import (
    Config,
    Data,
    DatasetName,
    Decision,
    Evaluation,
    Group,
    ModelSpec,
    ReductionSpec,
    Step,
    changed,
    json_schema,
)
lazy from fitrank.config.shorthand import Range
lazy from fitrank.config.starter import write_starter
lazy from fitrank.config.writing import dump_config
