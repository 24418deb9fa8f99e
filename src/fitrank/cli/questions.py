"""What `fitrank init` asks on a terminal, and how it reads the same answers from options."""

from collections.abc import Callable, Sequence
from shlex import quote
from typing import Any

import typer
from pydantic import ValidationError

from fitrank.config import explain
from fitrank.data import Target, find_label, list_classes, positive_class
from fitrank.decisions import CELLS, CostSpec
from fitrank.errors import ConfigError, FitRankError, nearest
from fitrank.metrics import MISTAKES

ABOUT_ONE_CLASS = ("miss", "false-alarm", "both")
_MAX_MATRIX_CLASSES = 50


def until_valid[T](ask: Callable[[], T]) -> T:
    """Ask again, with the reason, for as long as the answer is refused."""
    while True:
        try:
            return ask()
        except FitRankError as error:
            typer.echo(str(error), err=True)


def are_about_classes(mistake: str | None, costs: Sequence[str]) -> bool:
    """Whether these answers make sense only for classes, which settles the task of a rating."""
    if mistake in MISTAKES["classification"] and mistake not in MISTAKES["regression"]:
        return True
    return any(cost.partition("=")[0].strip() not in ("under", "over") for cost in costs)


def ask_mistake(target: Target) -> str:
    task: Any = target.task
    answers = {
        answer: description
        for answer, description in MISTAKES[task].items()
        if len(target.classes) == 2 or answer not in ABOUT_ONE_CLASS
    }
    typer.echo("Which mistake costs the most?", err=True)
    numbered = {str(number): answer for number, answer in enumerate(answers, start=1)}
    for number, answer in numbered.items():
        typer.echo(f"  {number}  {answer:<12} {answers[answer]}", err=True)
    reply = _prompt("Answer", default=next(iter(answers))).lower()
    if (answer := numbered.get(reply, reply)) not in answers:
        raise ConfigError(f'"{reply}" is not one of these. {nearest(reply, answers)}')
    return answer


def ask_positive(target: Target) -> int | None:
    classes, counts = target.classes.tolist(), target.counts.tolist()
    reply = _prompt(f"Which class do you want to find: {list_classes(classes, counts)}?")
    return positive_class(classes, reply, counts)


def ask_costs(target: Target) -> list[str]:
    """The answers, in the form that `--cost` takes."""
    if len(target.classes) > 2:
        typer.echo(f"The classes are {list_classes(target.classes.tolist())}.", err=True)
        question = "A mistake that does not cost 1, as TRUE:PREDICTED=COST (or Enter to finish)"
        return list(iter(lambda: _prompt(question, default=""), ""))
    if target.positive is None:
        questions = {"under": "one unit too little", "over": "one unit too much"}
    else:
        label = target.classes[target.positive]
        questions = {"false_negative": f'missing a "{label}"', "false_positive": "a false alarm"}
    return [f"{key}={_prompt(f'The cost of {what}')}" for key, what in questions.items()]


def cost_example(target: Target) -> str:
    if len(classes := target.classes.tolist()) > 2:
        return f"--cost {quote(f'{classes[0]}:{classes[1]}=5')}"
    dear, cheap = list(CELLS)[:2] if classes else ("under", "over")
    return f"--cost {dear}=5 --cost {cheap}=1"


def read_costs(answers: Sequence[str], target: Target) -> CostSpec:
    """Costs from `NAME=COST`, `NAME=TIMES*COLUMN` or, with many classes, `TRUE:PREDICTED=COST`."""
    if len(target.classes) > 2:
        typed: dict[str, Any] = {"matrix": _matrix(answers, target.classes.tolist())}
    else:
        valid = list(CELLS) if len(target.classes) else ["under", "over"]
        typed = {}
        for name, _, cost in (answer.partition("=") for answer in answers):
            if (key := name.strip().replace("-", "_")) not in valid or not cost.strip():
                example = cost_example(target)
                raise ConfigError(f'"{name}" gives no cost. {nearest(key, valid)} As in: {example}')
            typed[key] = _cost(cost.strip())
    try:
        return CostSpec.validate(typed)
    except ValidationError as error:
        raise ConfigError(f"These costs cannot be used. {explain(error.errors()[0])}") from None


def _prompt(question: str, default: str | None = None) -> str:
    return typer.prompt(question, default=default, show_default=bool(default), err=True).strip()


def _cost(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        times, _, column = text.rpartition("*")
        return {"column": column.strip(), "times": times.strip() or 1}


def _matrix(answers: Sequence[str], classes: list[Any]) -> dict[Any, dict[Any, Any]]:
    if len(classes) > _MAX_MATRIX_CLASSES:
        raise ConfigError(
            f"init writes costs for up to {_MAX_MATRIX_CLASSES} classes, and there are "
            f"{len(classes):,}. Give another answer, and add decision.costs.matrix to the file."
        )
    matrix: dict[Any, dict[Any, Any]] = {
        true: {other: 1 for other in classes if other != true} for true in classes
    }
    for pair, _, cost in (answer.rpartition("=") for answer in answers):
        true, predicted = (find_label(label, classes) for label in pair.partition(":")[::2])
        if true is None or predicted is None:
            raise ConfigError(
                f"With {len(classes)} classes, a cost is TRUE:PREDICTED=COST, as in "
                f"{classes[0]}:{classes[1]}=5. The classes are {list_classes(classes)}."
            )
        matrix[classes[true]][classes[predicted]] = cost
    return matrix
