"""The terminal's summary, as a notebook shows it."""

from fitrank.report.html import render
from fitrank.report.sentences import details, headline
from fitrank.report.terminal import board, cautions, troubles
from fitrank.runs import Run


def notebook_html(run: Run) -> str:
    paragraphs = [*troubles(run.leaderboard), *cautions(run)]
    paragraphs += [" ".join(headline(run)), " ".join(details(run))]
    paragraphs += [f"[{finding.code}] {finding.message}" for finding in run.verdict.findings]
    shown, choices = filter(None, paragraphs), run.data.choices
    return render("notebook.html", board=board(run), paragraphs=shown, choices=choices)
