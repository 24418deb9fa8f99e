import shutil
from functools import cache

import pytest
from report.cases import case

from fitrank.report import charts_by_name
from fitrank.runs import read_results

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives the results folder of a case."""
    return cache(lambda name: case(name).export(tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def charts(tmp_path_factory, exported):
    """Gives the charts of a case, or of any results, by name."""

    @cache
    def of(results):
        if isinstance(results, str):
            return charts_by_name(read_results(exported(results)))
        return charts_by_name(read_results(results.export(tmp_path_factory.mktemp("charts"))))

    return of


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright comes with the dev extra")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)
