import json

import pytest

from promptsieve import CorpusError, OptionError, Scanner, evaluate, tune

ROWS = [
    {"hook": "prompt", "payload": "This is bad_prompt.", "label": "attack"},
    {"hook": "prompt", "payload": "Missed.", "label": "attack"},
    {"hook": "tool_call", "payload": {"name": "f", "params": ["dubious"]}, "label": "benign"},
    {"hook": "context", "payload": "Fine.", "label": "benign"},
    {"hook": "context", "payload": "Fine too.", "label": "benign"},
]


def counts(summary):
    return [summary[name] for name in ("tp", "fn", "fp", "tn")]


def test_rows_and_files_are_counted_alike(marker_scanner, tmp_path):
    file = tmp_path / "mine.jsonl"
    file.write_text("\n".join(map(json.dumps, ROWS)))
    assert counts(evaluate(ROWS, marker_scanner)["overall"]) == [1, 1, 1, 2]
    assert counts(evaluate(file, marker_scanner, html=tmp_path / "report.html")["sets"]["mine"]) == [1, 1, 1, 2]
    assert "<html" in (tmp_path / "report.html").read_text()


def test_the_default_corpus_is_the_built_in_one(marker_scanner, corpus):
    assert set(evaluate(scanner=marker_scanner)["sets"]) == {file.stem for file in corpus}


def test_reading_options(marker_scanner):
    options = {"hook": "prompt", "unlabelled": "attack", "columns": {"text": "body"}}
    assert counts(evaluate([{"body": "bad_prompt"}], marker_scanner, **options)["overall"]) == [1, 0, 0, 0]


def test_rows_that_were_not_scanned_are_reported(markers):
    scanner = Scanner(patterns=markers, builtin=False, max_bytes=30)
    with pytest.warns(UserWarning, match="1 rows were not scanned"):
        assert counts(evaluate(ROWS, scanner)["overall"]) == [1, 1, 0, 2]


def test_mistakes_are_errors(marker_scanner):
    for rows in [[], [{"payload": "no label"}], [{"payload": object(), "label": 1}]]:
        with pytest.raises(CorpusError):
            evaluate(rows, marker_scanner)
    for options in [{"max_fpr": 0.1, "min_recall": 0.9}, {"max_fpr": 2}, {"columns": {"txt": "body"}}]:
        with pytest.raises(OptionError):
            tune(ROWS, marker_scanner, **options)


def test_a_scanner_takes_what_tune_returns(corpus, tmp_path):
    rows = [json.loads(line) for line in corpus[0].read_bytes().splitlines()[::6]]
    with pytest.warns(UserWarning, match="rows"):
        tuning = tune(rows, max_fpr=0.001, force=True, out=tmp_path / "thresholds.json")
    assert tuning["thresholds"] == json.loads((tmp_path / "thresholds.json").read_text())
    tuned = Scanner(thresholds=tuning["thresholds"], patterns=tuning["learned"])
    assert evaluate(rows[:5], tuned)["thresholds"]["hooks"] == tuning["thresholds"]["hooks"]
