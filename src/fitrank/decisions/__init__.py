"""Costs, thresholds and curves: from probabilities to decisions."""

lazy from fitrank.decisions.aims import lazy_win, reads_labels, regression_aim
lazy from fitrank.decisions.calibration import Calibration, fit_calibrations
lazy from fitrank.decisions.constraints import Constraint
lazy from fitrank.decisions.costs import CELLS, ColumnCost, CostSpec, mistakes
lazy from fitrank.decisions.curves import CURVES, Curve, at_thresholds, bin_means, curve
lazy from fitrank.decisions.outcomes import Outcome, outcome
lazy from fitrank.decisions.policy import Policy, decide_folds, fit_rule, shortfall
lazy from fitrank.decisions.refusals import refusal
lazy from fitrank.decisions.rule import Rule
lazy from fitrank.decisions.samples import Samples, row_weights, thinned
lazy from fitrank.decisions.scaling import Scaling, fit_scalings
lazy from fitrank.decisions.shift import fit_error_size, fit_shifts
lazy from fitrank.decisions.sweep import share
