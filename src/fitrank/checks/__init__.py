"""One small function per finding."""

lazy from fitrank.checks.columns import Screening, screen
lazy from fitrank.checks.duplicates import copies
lazy from fitrank.checks.finding import Finding
lazy from fitrank.checks.results import check_run
lazy from fitrank.checks.rows import check_rows
lazy from fitrank.checks.scores import Tested
lazy from fitrank.checks.structure import Structure, find_structure
