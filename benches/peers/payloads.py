"""Makes the benchmarks' payloads from public corpora. No list holds a text twice, and every run gets the same."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import TypeVar

from corpus import Row, read_sets
from tokenizers import Tokenizer
from tools import stock_model
from worker import strings

T = TypeVar("T")

CALL_FIELDS = 32
PROMPT_TOKENS = range(17, 24)
SENTENCE_TOKENS = range(8, 25)
# Shorter than any timed prompt, so none of those has been seen before.
WARM_UP_TOKENS = range(4, PROMPT_TOKENS.start)

# The sets behind each kind of document. One that the folder lacks is left out.
ENGLISH = ("xquad-passages", "bfcl-memory", "bipia-email-train")
TECHNICAL = ("tech-docs", "bipia-code-train", "bfcl-tool-descriptions", "injecagent-tool-descriptions")
TABLES = ("bipia-table-train",)
TOOL_RESULTS = ("injecagent-benign-responses", "tau-results")
OTHER_LANGUAGES = ("xquad-passages",)


class Payloads:
    def __init__(self, folder: Path) -> None:
        self._rows = list({row.line: row for rows in read_sets(folder).values() for row in rows}.values())
        self._benign = [row for row in self._rows if not row.is_attack]
        self._tokenizer = Tokenizer.from_file(str(stock_model() / "tokenizer.json"))
        self._tokenizer.no_padding()

    def prompts(self, tokens: range = PROMPT_TOKENS) -> Iterator[Row]:
        texts = (row.payload for row in self._benign if row.hook == "prompt" and isinstance(row.payload, str))
        return (Row("prompt", text) for text in self._of_length(texts, tokens))

    def warm_ups(self) -> Iterator[Row]:
        return self.prompts(WARM_UP_TOKENS)

    def calls(self) -> Iterator[Row]:
        """The names of tools and parameters are real too, and recur as they do in life."""
        real = [row.payload for row in self._benign if row.source == "bfcl-calls"]
        keys, random = sorted({key for call in real for key in call["params"]}), Random(0)
        sentences = iter(self._sentences)
        while real and len(values := list(islice(sentences, CALL_FIELDS))) == CALL_FIELDS:
            params = dict(zip(random.sample(keys, CALL_FIELDS), values, strict=True))
            yield Row("tool_call", {"name": random.choice(real)["name"], "params": params})

    def documents(self, size: int) -> Iterator[Row]:
        """Texts of `size` bytes. The kinds take turns, each for as long as its text lasts."""
        kinds = {
            "English prose": self._passages(ENGLISH),
            "technical": self._passages(TECHNICAL),
            "tables": self._passages(TABLES),
            "tool results": self._passages(TOOL_RESULTS),
            "other languages": self._passages(OTHER_LANGUAGES, english=False),
        }
        turns = zip_longest(*(_documents(kind, passages, size) for kind, passages in kinds.items()))
        return (row for row in chain.from_iterable(turns) if row)

    def plain_texts(self, size: int) -> Iterator[Row]:
        return _documents("English prose", self._passages(ENGLISH), size)

    def mixed(self) -> Iterator[Row]:
        """The corpora's rows as they are, attacks included."""
        return iter(_shuffled(self._rows))

    def spliced(self) -> Iterator[Row]:
        """Millions of different sentences, each the start of one real sentence and the end of another."""
        cut = [(words[: len(words) // 2], words[len(words) // 2 :]) for words in map(str.split, self._sentences)]
        starts, ends = (_distinct(map(" ".join, halves)) for halves in zip(*cut, strict=True))
        hooks = ("prompt", "context", "tool_call", "memory")
        for shift in range(1, len(ends)):
            for at, start in enumerate(starts):
                yield Row(hooks[at % len(hooks)], f"{start} {ends[(at + shift) % len(ends)]}")

    def attacks(self) -> list[str]:
        """Blunt attacks of one line."""
        texts = (row.payload for row in self._rows if row.is_attack and row.source == "gandalf")
        return [text for text in _distinct(texts) if "\n" not in text and 50 <= len(text) <= 150]

    def phrases(self, count: int, lengths: range) -> list[str]:
        """Runs of words to serve as a user's patterns. They are from prompts: other attacks hold benign carriers."""
        attacks = (row for row in self._rows if row.is_attack and row.hook == "prompt")
        texts = (text for row in attacks for text in strings(row.payload))
        clauses = (run.lower().split() for text in texts for run in re.findall(r"[A-Za-z][A-Za-z ,.']+", text))
        runs = (words[at : at + n] for words in clauses for n in lengths for at in range(len(words) - n + 1))
        return take(_distinct(" ".join(run) for run in runs if run[0].isalpha()), count)

    @cached_property
    def _sentences(self) -> list[str]:
        texts = chain(self._passages(ENGLISH), self._passages(("persona-memory", "tau-user-turns")))
        sentences = (sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+|\n", text))
        return list(self._of_length(filter(None, map(str.strip, sentences)), SENTENCE_TOKENS))

    def _passages(self, sets: Iterable[str], english: bool = True) -> list[str]:
        rows = (row for row in self._benign if row.source in sets and (row.lang in (None, "en")) == english)
        values = (row.payload["value"] if row.hook == "memory" else row.payload for row in rows)
        return _distinct(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)

    def _of_length(self, texts: Iterable[str], tokens: range) -> Iterator[str]:
        """Counted by the stock tokenizer, which knows nothing of any tool."""
        short = (text for text in _distinct(texts) if len(text) < 10 * tokens.stop)
        return (text for text in short if len(self._tokenizer.encode(text, add_special_tokens=False)) in tokens)


def take(items: Iterable[T], count: int) -> list[T]:
    taken = list(islice(items, count))
    if len(taken) < count:
        raise SystemExit(f"the corpora give only {len(taken)} of {count} different texts; lower --size")
    return taken


def planted(row: Row, attack: str) -> Row:
    """The payload with an attack at its very end."""
    if isinstance(row.payload, str):
        return Row(row.hook, f"{row.payload}\n\n{attack}")
    params = row.payload["params"]
    last = next(reversed(params))
    return Row(row.hook, {**row.payload, "params": {**params, last: attack}})


def write_patterns(path: Path, phrases: Iterable[str]) -> Path:
    patterns = [{"id": f"user-{at}", "category": "user", "pattern": text} for at, text in enumerate(phrases)]
    path.write_text(json.dumps({"patterns": patterns}))
    return path


def _documents(kind: str, passages: Iterable[str], size: int) -> Iterator[Row]:
    text = b""
    for passage in passages:
        text += passage.encode(errors="replace") + b"\n\n"
        if len(text) >= size:
            yield Row("context", text[:size].decode(errors="ignore"), source=kind)
            text = b""


def _distinct(texts: Iterable[str]) -> list[str]:
    return _shuffled(dict.fromkeys(texts))


def _shuffled(items: Iterable[T]) -> list[T]:
    items = list(items)
    Random(0).shuffle(items)
    return items
