"""The target, the features and the splits."""

lazy from fitrank.data.dataset import Dataset, Roles, fingerprint, make_dataset, role_problems
lazy from fitrank.data.labels import completed, find_label, list_classes, positive_class, row_count
lazy from fitrank.data.partition import inner_folds, inner_holdout
lazy from fitrank.data.splits import MAX_FOLDS, Protocol, Splits, make_splits
lazy from fitrank.data.target import Target, make_target
lazy from fitrank.data.task import infer_task, is_whole
lazy from fitrank.data.texts import has_words, is_free_text
