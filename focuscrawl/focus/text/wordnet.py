"""Read the nouns of WordNet straight from its database files."""

import os
import sys
import zipfile
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from focuscrawl.core.errors import FocusError
from focuscrawl.focus.text.language import Language
from focuscrawl.focus.text.lexicon import term_id

SYSTEM_FOLDER = Path("/usr/share/wordnet")

_FILES = ("index.noun", "data.noun", "noun.exc")
_HOW_TO_GET = "install it (apt install wordnet-base) or name its folder with -s FOCUS_WORDNET=FOLDER"
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"))
_MAX_DEPTH = 25


class Synset(NamedTuple):
    lemmas: tuple[str, ...]
    broader: tuple[int, ...]
    narrower: tuple[int, ...]
    related: tuple[int, ...]  # Its parts and members, and the terms of its field.


class WordNet:
    """A synset is named by its offset in the data file."""

    def __init__(self, place: Path, index: bytes, data: bytes, exceptions: bytes) -> None:
        self._place, self._data = place, data
        entries = (line.partition(" ") for line in index.decode("latin-1").splitlines())
        self._index = {lemma: entry for lemma, _, entry in entries if lemma}
        self._singular = dict(line.split()[:2] for line in exceptions.decode("latin-1").splitlines() if " " in line)
        self._synsets = lru_cache(50_000)(self._read_synset)
        self._paths = lru_cache(50_000)(self._find_path)
        if not (root := self.senses("entity")):
            raise self._damaged()
        self.synset(root[0])

    def senses(self, phrase: str) -> list[int]:
        """The commonest first. A plural also has the senses of its singular."""
        word = "_".join(phrase.lower().split())
        singulars = [word.removesuffix(ending) + stem for ending, stem in _PLURALS if word.endswith(ending)]
        forms = [form for form in (self._singular.get(word, ""), *singulars, word) if form in self._index]
        forms.sort(key=lambda form: -self._familiarity(form))  # "physics" is no plural of "physic".
        return list(dict.fromkeys(sense for form in forms for sense in self._entry(form)[1]))

    def synset(self, offset: int) -> Synset:
        synset: Synset = self._synsets(offset)
        return synset

    def path(self, term: int) -> tuple[int, ...]:
        """The synsets from a term id's commonest sense up to the root; none if it is no English noun."""
        path: tuple[int, ...] = self._paths(term)
        return path

    @cached_property
    def _lemma_of_term(self) -> dict[int, str]:
        """Pages keep only hashed stems. Of the nouns that share a stem, the most familiar stands for it."""
        english = Language("en")
        lemmas: dict[int, str] = {}
        for lemma in sorted(filter(str.isalpha, self._index), key=len):
            for term in map(term_id, english.terms(lemma)):
                if term not in lemmas or self._familiarity(lemma) > self._familiarity(lemmas[term]):
                    lemmas[term] = lemma
        return lemmas

    def _find_path(self, term: int) -> tuple[int, ...]:
        path = self._entry(self._lemma_of_term[term])[1][:1] if term in self._lemma_of_term else []
        while 0 < len(path) < _MAX_DEPTH and (broader := self.synset(path[-1]).broader):
            path.append(broader[0])
        return tuple(path)

    def _familiarity(self, lemma: str) -> int:
        return self._entry(lemma)[0]

    def _entry(self, lemma: str) -> tuple[int, list[int]]:
        """How many of a lemma's senses were seen in WordNet's tagged texts, and all its senses."""
        try:
            fields = self._index[lemma].split()
            count = int(fields[1])
            return int(fields[-count - 1]), [int(offset) for offset in fields[-count:]]
        except (ValueError, IndexError) as error:
            raise self._damaged() from error

    def _read_synset(self, offset: int) -> Synset:
        try:
            fields = self._data[offset : self._data.index(b"|", offset)].decode("latin-1").split()
            end = 4 + 2 * int(fields[3], 16)
            pointers = [(fields[n], int(fields[n + 1])) for n in range(end + 1, len(fields), 4) if fields[n + 2] == "n"]
        except (ValueError, IndexError) as error:
            raise self._damaged() from error

        def targets(*symbols: str) -> tuple[int, ...]:
            return tuple(target for symbol, target in pointers if symbol in symbols)

        lemmas = tuple(lemma.replace("_", " ") for lemma in fields[4:end:2])
        return Synset(lemmas, targets("@", "@i"), targets("~", "~i"), targets("%p", "%m", "-c"))

    def _damaged(self) -> FocusError:
        return FocusError(f"the WordNet in {self._place} is damaged; {_HOW_TO_GET}")


def open_wordnet(folder: str = "") -> WordNet:
    """The one in `folder` if that is given, or else the system's or NLTK's."""
    given = Path(os.path.expanduser(folder))
    for place in (given, given / "dict") if folder else _usual_places():
        if os.path.isfile(place / _FILES[0]) or (place.suffix == ".zip" and os.path.isfile(place)):
            return _load(place)
    raise FocusError(f"WordNet was not found{f' in {folder}' if folder else ''}; {_HOW_TO_GET}")


def _usual_places() -> Iterator[Path]:
    yield SYSTEM_FOLDER
    homes = (os.path.expanduser("~"), sys.prefix, "/usr/share", "/usr/local/share")
    for root in (*os.environ.get("NLTK_DATA", "").split(os.pathsep), *(f"{home}/nltk_data" for home in homes)):
        if root:
            yield from (Path(root, "corpora", name) for name in ("wordnet", "wordnet.zip"))


@lru_cache(maxsize=1)
def _load(place: Path) -> WordNet:
    try:
        if place.is_dir():
            return WordNet(place, *((place / name).read_bytes() for name in _FILES))
        with zipfile.ZipFile(place) as archive:
            return WordNet(place, *(archive.read(f"wordnet/{name}") for name in _FILES))
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise FocusError(f"cannot read WordNet in {place} ({error}); {_HOW_TO_GET}") from error
