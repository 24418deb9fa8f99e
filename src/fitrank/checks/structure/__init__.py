"""Finding the groups and the time of a table from its values, whatever the columns are called."""

lazy from fitrank.checks.structure.choosing import Structure, find_structure
