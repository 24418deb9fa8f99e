"""One small function per finding."""

lazy from fitrank.checks.columns import Screening, screen
lazy from fitrank.checks.duplicates import copies
lazy from fitrank.checks.finding import Finding, by_seriousness, findings_on
lazy from fitrank.checks.scores import Evidence, Tested
lazy from fitrank.checks.structure import Structure, find_structure
