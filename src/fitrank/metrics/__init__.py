"""One declaration per metric, and its arithmetic."""

lazy from fitrank.metrics.advice import MISTAKES, Advice, advise, refusal
lazy from fitrank.metrics.catalogue import _METRICS, BUILT_IN, all_metrics, get_metric
lazy from fitrank.metrics.custom import register_metric
lazy from fitrank.metrics.declaration import FIELDS, Domain, Metric, Needs, Unscorable
lazy from fitrank.metrics.detection import Box
lazy from fitrank.metrics.forecasts import naive_errors
lazy from fitrank.metrics.images import Picture
lazy from fitrank.metrics.inputs import Costs, Output, Statistic, Truth
lazy from fitrank.metrics.labels import Tally, confusion_matrix
lazy from fitrank.metrics.order import class_scores
lazy from fitrank.metrics.scorers import metric_name
lazy from fitrank.metrics.speech import Slots
