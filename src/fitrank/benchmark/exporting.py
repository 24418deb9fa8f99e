"""Writing a run's results folder."""

import logging
from pathlib import Path

from fitrank.runs import Run, new_folder, write_results
lazy from fitrank.report import write_report

log = logging.getLogger("fitrank")


def export(run: Run, path: Path) -> Path:
    output, stopped = run.scoring.config.output, None
    with new_folder(path) as folder:
        if output.save_best_model:
            run.model.write(folder)
        write_results(run, folder)
        if output.report:
            stopped = _add_report(run, folder, path)
    if stopped:
        raise stopped
    return path


def _add_report(run: Run, folder: Path, name: Path) -> BaseException | None:
    """Nothing that goes wrong here may lose the results, so an interrupt is returned for later."""
    try:
        write_report(run, folder)
    except BaseException as error:
        log.warning(
            "The results are saved, but the report could not be drawn (%s: %s). "
            "To try again: fitrank report %s",
            type(error).__name__,
            error,
            name,
        )
        log.debug("Where the report failed:", exc_info=True)
        return None if isinstance(error, Exception) else error
    return None
