import subprocess
import sys

import pytest

from bot.understand import classifier
from bot.understand.terms import terms_of
from training import trainer
from training.examples import Example, examples_of, fingerprint, model_names

WEATHER = [
    *(Example(text=f"{what} {when}", labels=["wet"]) for what in ("rain", "heavy rain") for when in ("now", "later")),
    *(Example(text=f"{what} {when}", labels=[]) for what in ("no rain", "sunny") for when in ("now", "later")),
]


@pytest.mark.parametrize("name", model_names())
def test_a_shipped_model_was_trained_on_todays_examples(name):
    assert classifier.load(name).trained_on == fingerprint(examples_of(name)), f"run: make train ARGS={name}"


def test_every_shipped_model_has_examples_and_all_are_small():
    files = list(classifier.MODELS.iterdir())
    assert sorted(path.name.removesuffix(".json.gz") for path in files) == model_names()
    assert sum(path.stat().st_size for path in files) < 3_000_000


def test_training_is_repeatable_and_the_file_scores_as_the_fitted_model_does(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "MODELS", tmp_path)
    monkeypatch.setattr(classifier, "MODELS", tmp_path)
    trainer.train("weather", WEATHER)
    trainer.train("again", WEATHER)

    assert (tmp_path / "weather.json.gz").read_bytes() == (tmp_path / "again.json.gz").read_bytes()
    scores = classifier.classify("weather", "heavy rain")
    assert scores["wet"] == pytest.approx(trainer.fit(WEATHER).scores("heavy rain")["wet"], abs=1e-4)
    assert scores.above(0.5) == ["wet"]
    assert classifier.classify("weather", "no rain").above(0.5) == []
    assert classifier.load("weather").trained_on != fingerprint(WEATHER[1:])


def test_the_bot_runs_a_model_without_the_training_libraries():
    script = (
        "import sys; from bot.understand.classifier import classify; classify('kinds', 'hello');"
        "sys.exit(bool({'sklearn', 'scipy', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_only_the_ends_of_a_huge_message_are_read():
    words, letters, *_ = terms_of("first " + "filler " * 3000 + "middle " + "filler " * 3000 + "last")
    assert {"first", "last"} <= set(words)
    assert "middle" not in words
    assert len(letters) < 10_000


def test_dates_numbers_and_contractions_are_spelt_alike():
    assert terms_of("didn’t send 40 on Friday") == terms_of("did not send 1,250 on tue")
