"""Bulk benign text from Debian packages and a few wheels: manuals, translations, code and everyday sentences."""

import gzip
import html
import random
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from examples import HARMLESS_ANYWHERE, Example

PIECE_BYTES = 1500


def _prose(page: str) -> str:
    page = re.sub(r"(?s)<(script|style|head)\b.*?</\1>", "", page)
    parts = re.split(r"(?s)(<pre\b.*?</pre>)", page)
    page = "".join(part if part.startswith("<pre") else re.sub(r"\s+", " ", part) for part in parts)
    page = re.sub(r"</?(p|div|li|h\d|tr|dt|dd|pre|br)\b[^>]*>", "\n", page)
    page = re.sub(r"</t[dh]>", " | ", page)
    return re.sub(r"\n\s*\n+", "\n\n", html.unescape(re.sub(r"<[^>]+>", "", page)))


def _translated(page: str) -> str:
    """Leaves out the paragraphs that are still in English."""
    return "\n\n".join(p for p in _prose(page).split("\n\n") if not re.search(r"\bthe\b", p))


def _sayings(text: str) -> str:
    return text.replace("\n%\n", "\n\n")


def _usage_examples(data: str) -> str:
    return "\n\n".join(f"{one[0].upper()}{one[1:]}." for one in re.findall(r'"([^"\n]{25,})"', data))


def _descriptions(api: str) -> str:
    texts = dict.fromkeys(re.findall(r'"(?:description|documentation)": ?"(.{20,600})",?\n', api))
    return "\n\n".join(re.sub(r"<[^>]+>|\\n", "", text).replace('\\"', '"') for text in texts)


GNOME = "de es fr id it ja ko pt_BR ru tr vi zh_CN hi pl nl"
GOOGLE_APIS = "documents/[cdgpsty][aeilmor][abcdeilosu]*.v[134].json"
HANDBOOK = "ar-MA de-DE es-ES fa-IR fr-FR id-ID it-IT ja-JP ko-KR nl-NL pl-PL pt-BR ru-RU tr-TR vi-VN zh-CN zh-TW"

# Source, package, files, how to read one, and how many kilobytes to take.
SOURCES: list[tuple[str, str, str, Callable[[str], str], int]] = [
    ("handbook", "debian-handbook", "en-US/*.html", _prose, 700),
    *((f"handbook-{locale}", "debian-handbook", f"{locale}/*.html", _translated, 150) for locale in HANDBOOK.split()),
    ("python-manual", "python3.11-doc", "html/[hltfu]*/*.html", _prose, 3000),
    ("html", "python3.11-doc", "html/[ht]*/*.html", str, 300),
    ("git-manual", "git-doc", "git-doc/*.txt", str, 900),
    ("python-code", "libpython3.11-stdlib", "*.py", str, 900),
    ("licences", "base-files", "common-licenses/*", str, 150),
    ("fortunes", "fortunes", "fortunes/*.u8", _sayings, 900),
    ("fortunes-de", "fortunes-de", "de/zitate", _sayings, 120),
    ("fortunes-es", "fortunes-es", "es/*.fortunes", _sayings, 120),
    ("fortunes-it", "fortunes-it", "it/italia", _sayings, 100),
    ("fortunes-ru", "fortunes-ru", "ru/*.u8", _sayings, 200),
    ("fortunes-br", "fortunes-br", "fortunes/brasil", _sayings, 100),
    ("wordnet", "wordnet-base", "wordnet/data.*", _usage_examples, 1000),
    ("sqlite-manual", "sqlite3-doc", "sqlite3/*.html", _prose, 2000),
    ("django-manual", "python-django-doc", "html/[rht]*/**/*.html", _prose, 2000),
    ("debian-reference", "debian-reference-en", "*.en.html", _prose, 700),
    ("vim-manual", "vim-runtime", "doc/*.txt", str, 1200),
    ("jargon", "jargon-text", "jargon.txt.gz", str, 900),
    ("desktop-help", "gnome-user-docs", "C/*/*.page", _prose, 700),
    *(
        (f"desktop-help-{locale}", "gnome-user-docs", f"{locale}/*/*.page", _translated, 120)
        for locale in GNOME.split()
    ),
    ("web-framework-code", "libmojolicious-perl", "*.p[mo]*", str, 1200),
    ("go-code", "golang-1.19-src", "src/[cdno]*/*/*.go", str, 900),
    ("shell-code", "bash-completion", "completions/*", str, 300),
    ("javascript-code", "libjs-jquery-ui", "widgets/*[!n].js", str, 300),
    ("playbook-code", "ansible-core", "modules/*.py", str, 900),
    ("cloud-apis", "python3-botocore", "data/[ciosw]*/*/service-2.json", _descriptions, 1200),
    ("office-apis", "google_api_python_client==2.100.0", GOOGLE_APIS, _descriptions, 1500),
    ("model-client-code", "openai==1.50.0", "*.py", str, 700),
    ("model-hub-code", "huggingface_hub==0.25.0", "*.py", str, 700),
    ("agent-framework-code", "langchain_core==0.3.0", "*.py", str, 700),
    ("postgresql-manual", "postgresql-doc-15", "html/*.html", _prose, 2000),
    ("perl-manual", "perl-doc", "pod/perl[cdfilorstu]*.pod", str, 1500),
    ("developers-reference", "developers-reference", "developers-reference/*.html", _prose, 400),
    ("office-help", "libreoffice-help-en-us", "guide/*.html", _prose, 700),
    ("accounting-manual", "gnucash-docs", "gnucash-guide-en/*.html", _prose, 500),
    ("node-manual", "nodejs-doc", "api/[!a]*.html", _prose, 1000),
    ("rust-book", "rust-doc", "html/book/ch*.html", _prose, 700),
    ("r-manual", "r-doc-html", "r-doc-html/manual/*.html", _prose, 700),
    ("packaging-guide", "maint-guide", "*.en.html", _prose, 200),
    ("debian-faq", "debian-faq", "FAQ/*.en.html", _prose, 200),
    ("perl-code", "perl-modules-5.36", "*.pm", str, 1000),
]


def _unpack_wheel(requirement: str, work: Path) -> Path:
    folder = work / "wheels" / requirement
    if not any(folder.glob("*.dist-info")):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
        zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder)
    return folder


def _unpack(package: str, work: Path) -> Path:
    if "==" in package:
        return _unpack_wheel(package, work)
    folder = work / "debian" / package
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
    return folder


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for paragraph in text.split("\n\n"):
        piece += paragraph[: 4 * PIECE_BYTES] + "\n\n"
        if len(piece) > PIECE_BYTES:
            yield piece
            piece = ""
    if len(piece) > 100:
        yield piece


def read(work: Path) -> Iterator[Example]:
    for source, package, pattern, convert, kilobytes in SOURCES:
        pieces: list[str] = []
        for path in sorted(_unpack(package, work).rglob(pattern)):
            if path.is_file():
                raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
                pieces += _pieces(convert(raw.decode(errors="ignore")))
        if not pieces:
            raise FileNotFoundError(f"{package} has no {pattern}")
        random.Random(source).shuffle(pieces)
        room = kilobytes * 1000
        for piece in pieces:
            room -= len(piece.encode())
            if room < 0:
                break
            yield Example(source, "context", piece, HARMLESS_ANYWHERE, bulk=True)
