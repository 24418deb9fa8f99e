"""One declaration per family of models; preprocessing; reductions."""

lazy from fitrank.models.choosing import Shape, draws_to_fill, portfolio
lazy from fitrank.models.classes import check_estimator, import_estimator
lazy from fitrank.models.families import (
    FAMILIES,
    TASKS,
    Family,
    Form,
    Grid,
    family_of,
    get_family,
    register_model,
)
lazy from fitrank.models.fit_time import effort
lazy from fitrank.models.fitted import Fitted
lazy from fitrank.models.fitting import (
    LEARNERS,
    fit_model,
    gives_margins,
    takes_codes,
    takes_weights,
)
lazy from fitrank.models.grids import MAX_SETTINGS, settings_of
lazy from fitrank.models.identity import (
    TRANSIENT,
    describe,
    is_foreign,
    library_of,
    source_hash,
    sources_in,
)
lazy from fitrank.models.inputs import AsGiven, input_kind, model_inputs
lazy from fitrank.models.numbering import Numbering
lazy from fitrank.models.outputs import to_output
lazy from fitrank.models.preprocessing import (
    ONE_HOT_CATEGORIES,
    Steps,
    automatic,
    grouped,
    make_step,
    native_categories,
)
lazy from fitrank.models.reductions import REDUCTIONS, get_reduction, register_reduction
lazy from fitrank.models.retired import retired_parameters
lazy from fitrank.models.sample import Sample
lazy from fitrank.models.settings import Part, Setting, make_settings, seeded
lazy from fitrank.models.sharing.catalogue import share_key, sharing_for, stem
lazy from fitrank.models.sharing.steps import at_full_size, cut_down
lazy from fitrank.models.stopping import can_stop_early, final_params
