"""Chooses the lexicon's words from WordNet 3.0, and writes them to vlp_asp/perception/looks/lexicon.tsv.

    python -m scripts.lexicon_words /usr/share/wordnet     # Debian's wordnet-base; then run scripts.lexicon_vectors

A noun is taken if ImageNet has photos of it, or if its commonest sense is a concrete one. Adjectives and verbs are
taken by their sense too. Rare words are left out, and so are names, and words that could offend or that speak of a
person's race, religion or health.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lemminflect import getInflection
from timm.data import ImageNetInfo
from transformers import AutoConfig, AutoTokenizer

from vlp_asp.perception.looks.lexicon import WORDS_FILE
from vlp_asp.scenes import COLOURS

EMBEDDER, DETECTOR = "google/siglip2-base-patch16-224", "facebook/detr-resnet-50"
LISTS = Path(__file__).with_name("lexicon_lists.toml")

# The numbers of WordNet's lexicographer files.
ANIMAL, ARTIFACT, FOOD, OBJECT, PLANT, SHAPE = 5, 6, 13, 17, 20, 25
PERSON = 18
CONCRETE_NOUNS = {ANIMAL, ARTIFACT, FOOD, OBJECT, PLANT, SHAPE}
VISIBLE_VERBS = {29, 33, 34, 35, 38, 43}  # body, competition, consumption, contact, motion, weather


class Synset(NamedTuple):
    key: str
    file: int
    words: tuple[str, ...]
    pointers: tuple[tuple[str, str], ...]
    gloss: str

    def targets(self, *symbols: str) -> list[str]:
        return [key for symbol, key in self.pointers if symbol in symbols]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets: dict[str, Synset] = {}
        self.senses: dict[tuple[str, str], list[Synset]] = {}
        self.tagged: set[tuple[str, str]] = set()
        for part, letter in (("noun", "n"), ("verb", "v"), ("adj", "a")):
            for line in _records(folder / f"data.{part}"):
                synset = _synset(line, letter)
                self.synsets[synset.key] = synset
            for line in _records(folder / f"index.{part}"):
                word, _, count, *fields = line.split()
                word, count = word.replace("_", " "), int(count)
                self.senses[word, letter] = [self.synsets[letter + offset] for offset in fields[-count:]]
                if int(fields[-count - 1]):
                    self.tagged.add((word, letter))

    def named(self, sense: str) -> Synset:
        """By a name such as "blemish.n.1"."""
        word, letter, number = sense.split(".")
        return self.senses[word, letter][int(number) - 1]

    def below(self, senses: list[str], *symbols: str) -> set[str]:
        found, waiting = set(), [self.named(sense).key for sense in senses]
        while waiting:
            found.add(key := waiting.pop())
            waiting += [other for other in self.synsets[key].targets(*symbols) if other not in found]
        return found


def _records(file: Path) -> Iterator[str]:
    return (line for line in file.read_text().splitlines() if not line.startswith(" "))


def _synset(line: str, letter: str) -> Synset:
    head, _, gloss = line.partition(" | ")
    offset, file, _, count, *fields = head.split()
    end = 2 * int(count, 16)
    words = tuple(re.sub(r"\(.*", "", word).replace("_", " ") for word in fields[:end:2])
    links = fields[end + 1 : end + 1 + 4 * int(fields[end])]
    pointers = tuple((links[at], links[at + 2].replace("s", "a") + links[at + 1]) for at in range(0, len(links), 4))
    return Synset(letter + offset, int(file), words, pointers, gloss.partition('"')[0])


def _imagenet(subset: str) -> list[list[str]]:
    """The names of each class."""
    return [names.lower().split(", ") for names in ImageNetInfo(subset).label_descriptions()]


class Chooser:
    def __init__(self, wordnet: WordNet, lists: dict[str, list[str]]) -> None:
        self.wordnet, self.lists = wordnet, lists
        self.tokenizer = AutoTokenizer.from_pretrained(EMBEDDER)
        self.unwanted = wordnet.below(lists["unwanted_senses"], "~")
        self.offensive = {wordnet.named(sense).key for sense in lists["offensive_usages"]}
        self.unwanted_gloss = re.compile(rf"\b({'|'.join(lists['unwanted_in_glosses'])})", re.IGNORECASE)

    def words(self) -> dict[str, str]:
        """Each word with its role in a scene. An earlier role wins."""
        chosen: dict[str, str] = {}
        for role, words in (("property", self.adjectives()), ("object", self.nouns()), ("action", self.verbs())):
            for word in words:
                if self.is_wanted(word):
                    chosen.setdefault(word, role)
        kinds = AutoConfig.from_pretrained(DETECTOR).id2label.values()
        listed = [word for name in ("people", "body", "sky") for word in self.lists[name]]
        chosen |= {kind: "object" for kind in [*kinds, *listed] if kind != "N/A"}
        chosen |= dict.fromkeys(set(COLOURS) - {"orange"}, "property")
        first = dict.fromkeys(self.lists["kinds"], "kind")
        return first | {word: role for word, role in sorted(chosen.items()) if word not in first}

    def nouns(self) -> Iterator[str]:
        wordnet = self.wordnet
        classes = {names[0] for names in _imagenet("imagenet-1k")}
        pictured = {names[0] for names in _imagenet("imagenet-12k")}
        synonyms = {name for names in _imagenet("imagenet-12k") for name in names}
        others, breeds = (wordnet.below(self.lists[name], "~") for name in ("other_nouns", "breeds"))
        for (word, letter), senses in wordnet.senses.items():
            if letter != "n":
                continue
            first, is_phrase = senses[0], " " in word or "-" in word
            is_breed = any(sense.key in breeds and sense.words[0].lower() == word for sense in senses)
            if is_breed and (word in classes or first.file == ANIMAL):
                yield word
            elif is_phrase and self.is_common(word) and any(sense.key in others for sense in senses[:3]):
                if not any(self.is_unwanted(sense) for sense in senses if sense.file != PERSON):
                    yield word
            elif self.is_unwanted(first) or self.is_name(word):
                continue
            elif word in classes:
                yield word
            elif not self.is_common(word):
                continue
            elif is_phrase:
                if word in pictured and first.file in (ARTIFACT, FOOD, OBJECT):
                    yield word
            elif (
                (first.file in CONCRETE_NOUNS and (word in synonyms or (word, "n") in wordnet.tagged))
                or word in pictured
                or any(sense.key in others and sense.words[0] == word for sense in senses)
            ):
                yield word

    def adjectives(self) -> Iterator[str]:
        wordnet = self.wordnet
        heads = [wordnet.named(sense) for sense in self.lists["adjectives"]]
        heads += [wordnet.synsets[key] for head in heads for key in head.targets("!")]
        visible = {key for head in heads for key in (head.key, *head.targets("&"))}
        yield from (head.words[0] for head in heads if self.is_common(head.words[0]))
        for (word, letter), senses in wordnet.senses.items():
            if letter == "a" and senses[0].key in visible and (word, "n") not in wordnet.senses:
                stem = re.sub("^(un|over)|(ed|y)$", "", word)
                familiar = (word, letter) in wordnet.tagged or 1 in (self.tokens(word), self.tokens(stem))
                if familiar and word.isalpha() and not self.is_unwanted(senses[0]):
                    yield word

    def verbs(self) -> Iterator[str]:
        for word, letter in self.wordnet.tagged:
            sense = self.wordnet.senses[word, letter][0]
            if letter == "v" and sense.file in VISIBLE_VERBS and word == sense.words[0] and word.isalpha():
                doing = getInflection(word, "VBG")[0]
                if self.tokens(doing) == 1 and not self.is_unwanted(sense):
                    yield doing

    def is_wanted(self, word: str) -> bool:
        if not re.fullmatch(r"[a-z][a-z -]{2,30}", word) or {word, *word.split()} & set(self.lists["unwanted_words"]):
            return False
        *modifiers, last = re.split("[ -]", word)
        if word in self.lists["obscure_words"] or (modifiers and last in self.lists["obscure_endings"]):
            return False
        senses = [sense for letter in "nva" for sense in self.wordnet.senses.get((word, letter), ())]
        return not any(self.offensive.intersection(sense.targets(";u")) for sense in senses)

    def is_unwanted(self, sense: Synset) -> bool:
        return sense.key in self.unwanted or sense.file == PERSON or bool(self.unwanted_gloss.search(sense.gloss))

    def is_name(self, word: str) -> bool:
        first = self.wordnet.senses[word, "n"][0]
        return bool(first.targets("@i")) or (word not in first.words and word.isalpha() and first.file != ANIMAL)

    def tokens(self, word: str) -> int:
        return len(self.tokenizer.tokenize(f" {word}"))

    def is_common(self, word: str) -> bool:
        """The embedder's tokenizer has a token of its own for each common word."""
        return all(self.tokens(part) == 1 for part in re.split("[ -]", word))


if __name__ == "__main__":
    words = Chooser(WordNet(Path(sys.argv[1])), tomllib.loads(LISTS.read_text())).words()
    WORDS_FILE.write_text("".join(f"{word}\t{role}\n" for word, role in words.items()))
    print(f"Wrote {len(words):,} words.")
