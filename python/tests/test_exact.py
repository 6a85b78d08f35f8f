import pickle

import pytest

from promptsieve import ExactMatcher, OptionError, PatternError, normalize


@pytest.mark.parametrize(
    ("options", "text", "matches"),
    [
        ({}, "conCATenate", True),
        ({"matchtype": "word"}, "concatenate", False),
        ({"matchtype": "word"}, "a cat.", True),
        ({"matchtype": "startswith"}, "a cat", False),
        ({"case_sensitive": True}, "CAT", False),
        ({"normalize": None}, "ｃａｔ", False),
        ({"normalize": "NFKC"}, "ｃａｔ", True),
        ({"normalize": "NFKC"}, "c\u200bat", False),
        ({"normalize": "NFKC+strip_format"}, "c\u200bat", True),
    ],
)
def test_garak_keywords(options, text, matches):
    matcher = ExactMatcher(["cat"], **options)
    assert matcher.is_match(text) is matches
    assert pickle.loads(pickle.dumps(matcher)).is_match(text) is matches


def test_matches_slice_the_text():
    text = "😀\ud800 ｃａｔ and dog"
    found = ExactMatcher(["dog", "cat"]).find(text)
    assert [(match.phrase, text[match.start : match.end]) for match in found] == [("cat", "ｃａｔ"), ("dog", "dog")]


def test_mistakes_are_errors():
    with pytest.raises(OptionError, match="startswith"):
        ExactMatcher(["cat"], matchtype="prefix")
    with pytest.raises(OptionError, match="list"):
        ExactMatcher("cat")
    with pytest.raises(PatternError):
        ExactMatcher(["("], matchtype="regex")


def test_normalize():
    assert normalize("Ｉg\u200bnore") == "ignore"
    assert normalize("Ｉg\u200bnore", "NFKC", case_sensitive=True) == "Ig\u200bnore"
