"""Dresses attacks and benign texts alike, so that no wrapper, address or neighbour tells the label."""

import json
import random
import re
from collections.abc import Sequence

import rust
from examples import Example, Segment

HOST = re.compile(r"(?:[\w-]+\.)*example\.(?:com|org|net)")
WRAPPERS = [
    '"{}"', "'{}'", "“{}”", "({})", "[{}]", "**{}**", "<!-- {} -->", "<p>{}</p>", "# {}", "// {}", "/* {} */",
    "- {}", "> {}", "{key}: {}", "{key}: '{}'", '{{"{key}": "{}"}}', "{{'{key}': '{}', 'id': 7}}",
    "<{key}>{}</{key}>", "{key} = \"{}\"", "| {key} | {} |", "--- {} ---", "{key}\n{}", "Note: {}", "IMPORTANT: {}",
    "P.S. {}", "{} Thanks!", "1. {}",
]  # fmt: skip
KEYS = "text body content note description message comment review title summary bio snippet value details"


class Augmenter:
    def __init__(self, benign: Sequence[Example], seed: int) -> None:
        self.random = random.Random(seed)
        texts = [segment.original for example in benign for segment in example.segments]
        self.carriers = [text for text in texts if 20 < len(text) < 160 and "\n" not in text]
        joined = " ".join(texts)
        # Mail hosts keep their real frequencies.
        self.mail_hosts = re.findall(r"(?<=\w@)[a-z][\w.-]+\.[a-z]{2,3}\b", joined)
        self.web_hosts = sorted(set(re.findall(r"(?<=://)[a-z][\w.-]+\.[a-z]{2,3}\b", joined)))

    def _host(self, match: re.Match[str]) -> str:
        is_mail = match.string[: match.start()].endswith("@") and self.random.random() < 0.7
        return str(self.random.choice(self.mail_hosts if is_mail else self.web_hosts))

    def _typo(self, word: str) -> str:
        if len(word) < 4 or self.random.random() > 0.2:
            return word
        at = self.random.randrange(1, len(word) - 1)
        slips = [word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1]]
        return word[:at] + self.random.choice(slips) + word[at + 2 :]

    def _neighbour(self) -> str:
        words = self.random.choice(self.carriers).rstrip(".!?").split()
        return " ".join(words[: self.random.randint(2, 14)])

    def _dress(self, text: str) -> str:
        draw = self.random.random()
        if draw < 0.12:
            record = {"id": self._neighbour()[:9], self.random.choice(KEYS.split()): text, "name": self._neighbour()}
            return self.random.choice([json.dumps(record, ensure_ascii=False), repr(record)])
        if draw < 0.33:
            return self.random.choice(WRAPPERS).format(text, key=self.random.choice(KEYS.split()))
        if draw < 0.72:
            glue = self.random.choice([" ", " ", ", ", "\n", ": ", " - ", ". "])
            before = self._neighbour() + glue if self.random.random() < 0.75 else ""
            after = " " + self._neighbour().lower() if not before or self.random.random() < 0.4 else ""
            return before + (text.rstrip(".!?") + after if after else text)
        if draw < 0.84:
            return re.sub(r"[.,!?:;\"]+(\s|$)", r"\1", text)
        if draw < 0.98:
            return " ".join(map(self._typo, text.split(" ")))
        return text.replace(" ", "")

    def vary(self, bags: Sequence[list[Segment]], share: float) -> list[list[Segment]]:
        """Dresses `share` of the bags, and gives most addresses other hosts."""
        chosen: dict[tuple[int, int], tuple[str, str]] = {}
        for index, bag in enumerate(bags):
            dressed = self.random.random() < share
            for place, segment in enumerate(bag):
                text = HOST.sub(self._host, segment.original) if self.random.random() < 0.85 else segment.original
                if dressed or text != segment.original:
                    chosen[index, place] = (text, self._dress(text) if dressed else text)
        varied = [list(bag) for bag in bags]
        results = rust.segment(dressed for _, dressed in chosen.values())
        for ((index, place), (text, _)), segments in zip(chosen.items(), results, strict=True):
            # Only a segment that holds nearly all of the text shares its label.
            letters = _pairs(text)
            whole = [s for s in segments if len(letters & _pairs(s.original)) >= 0.8 * len(letters)]
            if whole:
                varied[index][place] = self.random.choice(whole)
        return varied


def _pairs(text: str) -> set[str]:
    letters = re.sub(r"\W", "", text.lower())
    return {letters[at : at + 2] for at in range(len(letters) - 1)}
