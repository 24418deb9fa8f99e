"""Families and their settings, preprocessing, reductions, the portfolio, and stored forms."""

lazy from fitrank.models.choosing import Shape, draws_to_fill, portfolio
lazy from fitrank.models.families import (
    FAMILIES,
    LEARNER_LIBRARIES,
    declared,
    family_of,
    get_family,
    library_of,
    register_model,
)
lazy from fitrank.models.family import TASKS, Family, Grid, Size
lazy from fitrank.models.fitting import (
    Fitted,
    fit_model,
    fit_pipeline,
    fit_step,
    fit_together,
)
lazy from fitrank.models.identity import LIBRARIES, TRANSIENT, describe
lazy from fitrank.models.inputs import AsGiven, input_kind, model_inputs
lazy from fitrank.models.outputs import over_all_classes
lazy from fitrank.models.preprocessing import (
    FORECASTS,
    N_PAIRS,
    ONE_HOT_CATEGORIES,
    STEP_MODULES,
    Encoder,
    Forecast,
    Form,
    Steps,
    as_numbers,
    as_values,
    automatic,
    find_clock,
    flags_for,
    placed,
)
lazy from fitrank.models.reductions import (
    REDUCTIONS,
    at_full_size,
    cut_down,
    get_reduction,
    register_reduction,
)
lazy from fitrank.models.retired import retired_parameters
lazy from fitrank.models.sample import Sample, takes_weights
lazy from fitrank.models.settings import Part, Setting, make_settings, seeded
lazy from fitrank.models.stored.boosters import Booster, size_trees
lazy from fitrank.models.stored.convert import stored_pipeline
lazy from fitrank.models.stored.encoding import decode, encode
lazy from fitrank.models.stored.forms import Attributes, NoStoredForm
lazy from fitrank.models.stored.pipelines import Call, StoredPipeline
lazy from fitrank.models.stored.restored import restored_pipeline
