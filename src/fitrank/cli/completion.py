"""Values that a shell can complete. Typer keeps those that start with what has been typed."""

lazy from fitrank.metrics import all_metrics


def metrics() -> list[str]:
    names = (name for each in all_metrics() for name in (each.pattern, *each.aliases))
    # A parameter is the user's to type: fbeta@β completes as far as the @.
    return ["".join(name.partition("@")[:2]) for name in names]


def tasks() -> list[str]:
    return ["classification", "regression"]
