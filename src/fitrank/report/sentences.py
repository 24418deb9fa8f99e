"""The verdict in plain words, for the terminal, the notebook and the page alike."""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

from fitrank.decisions import Constraint, Outcome
from fitrank.errors import key
from fitrank.ranking import BLEND, Entry
from fitrank.report.text import figure, listed, span
from fitrank.runs import Run, ScenarioScore, row_label

_NAIVE = {"last_value": "Repeating the last value", "seasonal_naive": "Repeating the last season"}
_LAZY = {
    **_NAIVE,
    "majority_class": "Always answering the commonest class",
    "random_guess": "Guessing at random",
    "flag_everything": "Flagging every row",
    "flag_nothing": "Flagging no row",
    "flag_at_random": "Flagging rows at random",
    "cheapest_guess": "The best blind answer",
    "mean": "Always answering the mean",
    "median": "Always answering the median",
}


def headline(run: Run) -> str:
    """Who won and what to expect. A suspected leak comes before the expected score."""
    return " ".join(
        chain(_ranking(run), leak(run), _expectation(run), _baseline(run), run.verdict.notes)
    )


def details(run: Run) -> list[str]:
    """Paragraphs on the decision, and on the other models and what would make them win."""
    others = [*_blend(run), *_other_model(run), *_alternatives(run)]
    return list(filter(None, map(" ".join, (_decision(run), others))))


def caveats(run: Run) -> list[str]:
    """What nobody who reads the expected score should miss."""
    compared = _expectation(run) if len(run.verdict.scenarios) > 1 else ()
    return [*leak(run), *compared, *run.verdict.notes]


def _scores(run: Run, status: str) -> dict[str, float]:
    column = f"cv_{run.verdict.metric}"
    rows = (row for row in run.leaderboard if row["status"] == status and row[column] is not None)
    return {row_label(row): row[column] for row in rows}


def _ranking(run: Run) -> Iterator[str]:
    verdict, scores = run.verdict, _scores(run, "ok")
    best = scores[verdict.winner]
    named = {label: f"{label} ({figure(score, best)})" for label, score in scores.items()}
    first = f"{verdict.winner} ranks first ({verdict.metric} {figure(best)})"
    if tied := [named[label] for label in verdict.tied if label != verdict.winner]:
        yield f"{first}, tied with {listed(tied)}."
    elif len(scores) > 1:
        judged = " by more than noise" if run.scoring.metric.resamplable else ""
        second, blind = (
            list(scores.values())[1],
            next(iter(_scores(run, "baseline").values()), None),
        )
        if blind is not None and min(second, best) < blind < max(second, best):
            judged = ", which is worse than a blind answer"
        yield f"{first}, ahead of {list(named.values())[1]}{judged}."
    else:
        yield f"{first}."
    if verdict.saved != verdict.winner:
        yield f"Take {verdict.saved}, which is simpler: it is saved, and the figures are its own."
    elif verdict.recommended != verdict.winner:
        yield f"The saved model is {verdict.saved}."
    yield from _dropped(run)


def _dropped(run: Run) -> Iterator[str]:
    dropped, before = run.verdict.dropped, run.data.ranked_before
    if behind := [each.label for each in dropped if not each.out_of_time]:
        when = f" in the first run, which went by {before[0]}" if before else ""
        yield f"The race dropped {listed(behind)} as clearly behind{when}."
    if late := [each.label for each in dropped if each.out_of_time]:
        yield f"Time ran out for {listed(late)}, which might have done better."


def _other_model(run: Run) -> Iterator[str]:
    verdict, other = run.verdict, run.verdict.alternative
    if other is None:
        return
    simpler = other.label == verdict.recommended
    figures = [f"expect about {span(other.expected, verdict.expected.value)}"]
    if other.threshold is not None:
        figures.append(f"at a threshold of {other.threshold:.3g}")
    yield (
        f"{other.label} is {'tied and simpler' if simpler else 'the winner'}: {' '.join(figures)}. "
        f"To save it, set {key('output.model')} to {'recommended' if simpler else 'winner'}."
    )


def _blend(run: Run) -> Iterator[str]:
    """What it is made of, and what a single model that is tied with it would save."""
    verdict, rows = run.verdict, {row_label(row): row for row in run.leaderboard}
    if BLEND not in (verdict.winner, verdict.saved):
        return
    weights = rows[BLEND]["best_params"]
    # Running totals are rounded, so that the shares add up to 100.
    totals = pairwise(round(100 * total) for total in accumulate(weights.values(), initial=0))
    parts = [f"{label} {end - start}%" for label, (start, end) in zip(weights, totals, strict=True)]
    yield f"The blend is a weighted mean of {listed(parts)}."
    singles = [label for label in (verdict.recommended, *verdict.tied) if label != BLEND]
    if singles and all(rows[label]["predict_us"] for label in (singles[0], BLEND)):
        alone, whole = (
            f"{row['fit_s']:.3f} s to fit and {figure(row['predict_us'], 100)} µs to predict a row"
            for row in (rows[singles[0]], rows[BLEND])
        )
        yield f"{singles[0]} alone is tied with it, and takes {alone}; the blend takes {whole}."


def found(run: Run, *codes: str) -> bool:
    return any(finding.code in codes for finding in run.verdict.findings)


def leak(run: Run) -> Iterator[str]:
    used = {column.name for column in run.data.inputs}
    leaks = (finding for finding in run.verdict.findings if finding.code == "target-leak")
    if names := [f'"{name}"' for finding in leaks for name in finding.columns if name in used]:
        yield f"{listed(names)} may give the target away: settle that before you trust any score."


def _expectation(run: Run) -> Iterator[str]:
    verdict, like = run.verdict, run.verdict.expected.value
    tested = f"; the test rows gave {span(verdict.test)}" if verdict.test else ""
    kinds = [each for each in verdict.scenarios if each.kind != "without"]
    promised = next((each for each in kinds if each.score == verdict.expected), None)
    others = [each for each in kinds if each is not promised]
    rows = (
        rows_in_words(promised)
        if promised and (others or promised.kind != "like_these")
        else "on new rows"
    )
    both = "".join(
        f", and {figure(each.score.value, like)} {rows_in_words(each)}"
        for each in others
        if each.score
    )
    if tested and promised is not None and promised is not kinds[0]:
        tested = tested.replace("test rows", "test rows, which are like these,")
    yield f"Expect about {span(verdict.expected)} {rows}{both}{tested}."
    for each in verdict.scenarios:
        if each.kind == "without" and each.score:
            names = listed([f'"{name}"' for name in each.columns])
            yield f"That is with {names}. Fitted without, expect about {span(each.score)}."
        elif each.borrowed_from:
            yield (
                f"The figure {rows_in_words(each)} is that of {each.borrowed_from} as first "
                "chosen. For the winner's own, rank again with refits."
            )
        elif not each.score and each.kind != "like_these":
            yield f"It could not be scored {rows_in_words(each)}, where it may do far worse."


def rows_in_words(scenario: ScenarioScore) -> str:
    names = listed([f'"{name}"' for name in scenario.columns] or [""])
    return {
        "like_these": "for rows like these",
        "new_groups": f"for a new {names}",
        "later": f"for a later {names}",
        "without": f"without {names}",
    }[scenario.kind]


def rival_of(run: Run) -> Entry | None:
    """What one would do without a model. A forecaster would repeat the past, not its mean."""
    ranking, sign = run.ranking, run.scoring.metric.sign
    naive = [each for each in ranking.entries if each.label in _NAIVE and each.status == "ok"]
    rivals = filter(None, [ranking.best_baseline, *(() if run.saved.label in _NAIVE else naive)])
    return max(rivals, key=lambda each: sign * (each.score or 0), default=None)


def promises_harder_rows(run: Run) -> bool:
    """Whether the expected score is for new groups or later times, which the folds are not."""
    scenarios = run.verdict.scenarios
    return bool(scenarios) and scenarios[0].score != run.verdict.expected


def beats_rival(run: Run) -> bool:
    """The finding judges rows like the folds'. On harder ones, the whole interval must be ahead."""
    rival, expected, sign = rival_of(run), run.verdict.expected, run.scoring.metric.sign
    if found(run, "no-better-than-baseline") or (rival and rival.label in run.verdict.tied):
        return False
    if not rival or rival.score is None:
        return True
    harder = promises_harder_rows(run) or run.scoring.splits.ordered
    scores = (expected.low, expected.high) if harder else (expected.value,)
    return all(sign * (score - rival.score) > 0 for score in scores)


def _baseline(run: Run) -> Iterator[str]:
    verdict = run.verdict
    if (entry := rival_of(run)) and (score := entry.score) is not None:
        lazy = (
            f"{baseline_in_words(run, entry.label)} scores {figure(score, verdict.expected.value)}"
        )
        if found(run, "no-better-than-baseline"):
            lazy += ", and no model is clearly better"
        elif run.scoring.metric.sign * (verdict.expected.value - score) <= 0:
            lazy += f", and {verdict.saved} is not expected to do better"
        elif not beats_rival(run):
            lazy += ", and the gain over that could be chance"
        yield f"{lazy}."


def baseline_in_words(run: Run, label: str) -> str:
    scoring = run.scoring
    if label in ("majority_class", "random_guess") and scoring.metric.needs == "probabilities":
        return "Always giving the classes' shares as the chances"
    if label == "majority_class":
        answers = scoring.baselines[label][0].settings[0].output
        # Where two classes are about as common, the folds may differ on it.
        if answers and answers.predicted.min() == answers.predicted.max():
            return f'Always answering "{scoring.target.classes[answers.predicted[0]]}"'
    constrained = isinstance(scoring.config.decision.threshold, Constraint)
    return _LAZY[label] + " within the constraint" * (constrained and label != "flag_nothing")


def _decision(run: Run) -> Iterator[str]:
    verdict, target = run.verdict, run.scoring.target
    summed, positive = verdict.outcome, target.positive
    if summed is None or (verdict.threshold is None and summed.cost is None):
        return
    if positive is not None and len(target.classes) == 2:
        flag = f'Flag a row as "{target.classes[positive]}" when'
        rule = run.saved.rule
        if verdict.threshold is None and (rule.per_flag or rule.per_hit):
            bonus = (
                f", counting {figure(rule.per_hit)} more for each one caught"
                if rule.per_hit
                else ""
            )
            yield f"{flag} the expected saving is at least {figure(rule.per_flag)}{bonus}."
        elif verdict.threshold is None:
            yield f"{flag} that is its cheaper answer, going by its own costs."
        else:
            yield f"{flag} its probability is at least {verdict.threshold:.3g}."
        (caught, missed), (alarms, cleared) = (
            (summed.confusion[true][positive], summed.confusion[true][1 - positive])
            for true in (positive, 1 - positive)
        )
        yield (
            f"Out of fold, that catches {caught:,.0f} and misses {missed:,.0f}, with "
            f"{alarms:,.0f} false alarms and {cleared:,.0f} rightly cleared."
        )
    yield from _savings(run, summed)


def _savings(run: Run, summed: Outcome) -> Iterator[str]:
    classes, cost, answer = run.scoring.target.classes, summed.cost, summed.do_nothing_answer
    if cost is None:
        return

    def against(saving: float | None) -> str:
        if not saving or (size := figure(abs(saving), cost)) == figure(0, cost):
            return "the same as"
        return f"{size} {'less' if saving > 0 else 'more'} than"

    default = "a threshold of 0.5" if len(classes) == 2 else "the model's own answers"
    if len(classes) == 2 and run.saved.rule.calibration:
        default += " on the uncalibrated probabilities"
    lazy = "going by each row's costs alone"
    if isinstance(run.scoring.config.decision.threshold, Constraint):
        default += " and no constraint"
        lazy = "the best blind answer within the constraint"
    if answer is not None:
        fixed = f'"{classes[int(answer)]}"' if len(classes) else figure(answer)
        lazy = f"always answering {fixed}"
    yield (
        f"The cost is {figure(cost)} a row: {against(summed.saving_over_default)} with {default}, "
        f"and {against(summed.saving_over_do_nothing)} {lazy}."
    )
    if reach := run.verdict.cost_range:
        ends = ((reach.below, "below"), (reach.above, "above"))
        beyond = "".join(f"; {label} wins {side} that" for label, side in ends if label)
        if reach.below and reach.below == reach.above:
            beyond = f"; {reach.below} wins on either side"
        where = (
            f"is first only at your cost ratio of {reach.ratio:.3g}"
            if reach.low == reach.high
            else f"stays first for cost ratios from {reach.low:.3g} to {reach.high:.3g} "
            f"(yours is {reach.ratio:.3g})"
        )
        yield f"{run.verdict.winner} {where}{beyond}."


def _alternatives(run: Run) -> Iterator[str]:
    verdict = run.verdict
    metrics: dict[str, list[str]] = {}
    for metric, label in verdict.winners_by_metric.items():
        if label != verdict.winner:
            metrics.setdefault(label, []).append(metric)
    if others := [f"{label} by {listed(names)}" for label, names in metrics.items()]:
        yield f"For information, other metrics would put first: {'; '.join(others)}."
    if run.data.ranked_before and verdict.unfinished:
        counts = [f"{count} of {label}" for label, count in verdict.unfinished.items()]
        yield (
            f"Some settings were never finished, and cannot be ranked ({listed(counts)}). They "
            "were dropped under another metric; trials.csv lists them. A new run would try them."
        )
