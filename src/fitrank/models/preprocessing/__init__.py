"""From typed columns to what a model takes. Transforming needs NumPy alone."""

lazy from fitrank.models.preprocessing.encoder import Encoder, from_numbering
lazy from fitrank.models.preprocessing.forms import FORECASTS, Form, automatic, restore
lazy from fitrank.models.preprocessing.imputing import ONE_HOT_CATEGORIES, Imputer, Scaler
lazy from fitrank.models.preprocessing.named import grouped, make_step
lazy from fitrank.models.preprocessing.positions import placed
lazy from fitrank.models.preprocessing.step import Sources, Step, Steps
