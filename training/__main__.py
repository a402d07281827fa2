"""`make train`: retrain the named models, or all of them."""

from typing import Annotated

import typer

from training.examples import Example, examples_of, model_names
from training.trainer import cross_validate, train


def main(
    names: Annotated[list[str] | None, typer.Argument(help="The models; all of them by default.")] = None,
    check: Annotated[bool, typer.Option(help="Write nothing: cross-validate, and list the misses.")] = False,
) -> None:
    for name in names or model_names():
        if not (examples := examples_of(name)):
            raise typer.BadParameter(f"{name} has no examples. The models are: {', '.join(model_names())}.")
        if check:
            _check(name, examples)
        else:
            typer.echo(f"{name}: {len(examples)} examples, {train(name, examples) // 1000} kB")


def _check(name: str, examples: list[Example]) -> None:
    always_labelled = all(one.labels for one in examples)
    misses = 0
    for example, scores in cross_validate(examples):
        found = scores.above(0.5) or ([scores.best] if always_labelled else [])
        if set(found) != set(example.labels):
            misses += 1
            typer.echo(f"{'+'.join(example.labels) or '-'} read as {'+'.join(found) or '-'}: {example.text[:150]!r}")
    typer.echo(f"{name}: exactly the right labels for {1 - misses / len(examples):.3f} of {len(examples)} examples")


typer.run(main)
