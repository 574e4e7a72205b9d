"""Perception by finding each object and then naming it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vlp_asp.perception.detection.colours import OTHER_NAMES
from vlp_asp.perception.detection.finder import Finder
from vlp_asp.perception.detection.found import DIAMOND, FILLED, OUTLINED, TURNED_SQUARE, Found
from vlp_asp.perception.detection.naming import Crop
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.scene import HOPELESS
from vlp_asp.perception.probing.strategy import Probing
from vlp_asp.perception.ranking import telling
from vlp_asp.progress import track
from vlp_asp.scenes import CERTAIN, COLOURS, LIKELY, UNNAMED, Row, Scene, SymbolCounts, Vocabulary, unnamed

SHINY, MATTE = "shiny", "matte"

OTHER_KINDS = {
    "circle": ("dot", "disc", "disk", "ball"),
    "ellipse": ("oval",),
    "square": ("box", "block"),
    "rectangle": ("bar", "box", "block"),
    "diamond": ("rhombus",),
    "cross": ("plus",),
    "crescent": ("moon",),
    "cube": ("box", "block"),
    "sphere": ("ball",),
    "torus": ("ring",),
}
"""A user's word among these takes the place of ours."""

SPELLINGS = OTHER_NAMES | {
    SHINY: ("glossy", "reflective"),
    MATTE: ("matt", "dull"),
    FILLED: ("solid",),
    OUTLINED: ("hollow", "empty", "outline"),
}

MEASURED = frozenset({*COLOURS, *SPELLINGS}).union(*SPELLINGS.values())
"""The properties that are read from the pixels. Any other is put to the namer."""


class Finding:
    def __init__(self, finder: Finder, probing: Probing) -> None:
        """Actions have no boxes, and are left to probing."""
        self.finder, self.probing = finder, probing

    def discover(self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
        seen = [
            [one for one in self.finder.find(picture) if one.confidence >= LIKELY]
            for picture in track(pictures, "Finding objects")
        ]
        placed = [(picture, one) for picture, found in zip(pictures, seen, strict=True) for one in found]
        crops = [Crop.of(picture, one) for picture, one in placed if not one.names]
        kinds = _names([one for _, one in placed]) + (self.finder.namer.fewest_words(crops) if crops else [])
        kinds = list(dict.fromkeys(kinds))
        heads = [
            Counter(self._head(picture, one, kinds, ())[0] for one in found)
            for picture, found in zip(pictures, seen, strict=True)
        ]
        properties = _properties([one for _, one in placed]) if counts.properties else ()
        words = Vocabulary(_best(kinds, heads, labels, counts.objects), properties)
        if not counts.actions:
            return words
        actions = self.probing.discover(pictures, labels, SymbolCounts(0, 0, counts.actions), Vocabulary(), ())
        return words.union(actions.kept)

    def describe(self, pictures: Sequence[Picture], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        kinds = [word for word in vocabulary.objects if word != UNNAMED]
        users = self.finder.unknown(kinds)
        scenes = [
            Scene(tuple(self._row(picture, one, kinds, users, vocabulary) for one in self.finder.find(picture, kinds)))
            for picture in track(pictures, "Looking at images")
        ]
        if not needs.words.actions:
            return scenes
        acted = self.probing.describe(pictures, vocabulary, needs._replace(words=needs.words._replace(properties=())))
        return [replace(scene, actions=other.actions) for scene, other in zip(scenes, acted, strict=True)]

    def _row(self, picture: Picture, found: Found, kinds: list[str], users: list[str], vocabulary: Vocabulary) -> Row:
        head, sureness = self._head(picture, found, kinds, users)
        tags = self._tags(picture, found, head, vocabulary.properties)
        confidences = (min(found.confidence, max(LIKELY, sureness)), *tags.values())  # It is there, whatever it is.
        return Row(head, tuple(tags), confidences if min(confidences) < CERTAIN else (), found.box)

    def _head(self, picture: Picture, found: Found, kinds: Sequence[str], users: Sequence[str]) -> tuple[str, int]:
        """The finder's own name for the object stands, unless a word of the user's fits it better."""
        crop = Crop.of(picture, found)
        if not found.names:
            head, sureness = self.finder.namer.choose(crop, kinds)
            return _spelt(head, OTHER_KINDS, kinds), sureness
        own = next((name for name in found.names if name in kinds), found.names[0])
        if (own := _spelt(own, OTHER_KINDS, kinds)) not in users and users:
            word, sureness = self.finder.namer.choose(crop, [own, *users])
            if word in users:
                return word, sureness
        return own if own in kinds else unnamed(own), CERTAIN

    def _tags(self, picture: Picture, found: Found, head: str, properties: Sequence[str]) -> dict[str, int]:
        """The colour is always given, so that colours can be compared. Other tags must be in the vocabulary."""
        crop, measured = Crop.of(picture, found), dict(found.tags)
        if found.glints is not None:
            measured[SHINY] = self.finder.namer.shininess(crop, found.glints)
            measured[MATTE] = CERTAIN - measured[SHINY]
        tags: dict[str, int] = {}
        for tag, confidence in measured.items():
            words = [word for word in (tag, *SPELLINGS.get(tag, ())) if word in properties]
            tags |= dict.fromkeys([_spelt(tag, SPELLINGS, properties)] if tag in COLOURS else words, confidence)
        for quality in properties:
            if quality not in MEASURED or (quality not in COLOURS and len(measured) == 1):
                tags[quality] = self.finder.namer.has(crop, head, quality)
        return {tag: confidence for tag, confidence in tags.items() if confidence >= HOPELESS}


def _spelt(word: str, others: Mapping[str, Sequence[str]], vocabulary: Sequence[str]) -> str:
    return next((other for other in others.get(word, ()) if other in vocabulary), word)


def _names(found: Sequence[Found]) -> list[str]:
    """Where squares are turned every way, one that happens to stand on a corner is no diamond."""
    times = Counter(one.names for one in found if one.names)
    turned = times[TURNED_SQUARE] > times[DIAMOND]
    return [names[-1 if turned and names == DIAMOND else 0] for names in sorted(times)]


def _best(words: Sequence[str], heads: list[Counter[str]], labels: Sequence[bool], count: int) -> tuple[str, ...]:
    """If there are too many, the commonest, and those that differ most between the classes."""
    images = {word: [min(3, found[word]) ** 0.5 for found in heads] for word in words}
    common = sorted((word for word in words if any(images[word])), key=lambda word: -sum(images[word]))
    rest = {word: images[word] for word in common[count // 2 :]}
    return tuple(sorted(common[: count // 2] + telling(rest, labels, count - count // 2)))


def _properties(found: Sequence[Found]) -> tuple[str, ...]:
    tags = {tag for one in found for tag, confidence in one.tags.items() if confidence >= LIKELY}
    if not {FILLED, OUTLINED} <= tags:
        tags -= {FILLED, OUTLINED}
    if sum(one.glints is not None for one in found) > len(found) / 2:
        tags |= {SHINY, MATTE}
    return tuple(sorted(tags))
