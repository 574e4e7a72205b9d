"""The prompts: text files with `$name` for each blank, which a user's files of the same name replace."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

from vlp_asp.errors import PerceptionError, suggestion

BUILT_IN = Path(__file__).parent / "prompts"


class Prompts:
    def __init__(self, custom: Mapping[str, str], origin: object = "the rule's prompts") -> None:
        self.custom = dict(custom)
        self._templates = {name: Template(text) for name, text in _read(BUILT_IN).items()}
        for name, text in custom.items():
            place = f"{origin}: {name}.txt"
            if name not in self._templates:
                raise PerceptionError(f"{place} replaces no prompt.{suggestion(name, self._templates)} See {BUILT_IN}.")
            template, blanks = Template(text), self._templates[name].get_identifiers()
            if not template.is_valid() or not set(template.get_identifiers()) <= set(blanks):
                allowed = ", ".join(f"${blank}" for blank in blanks) or "none"
                raise PerceptionError(f"{place} has an unknown blank. Allowed: {allowed}. A dollar sign is $$.")
            self._templates[name] = template

    @classmethod
    def stored(cls, custom: Mapping[str, str]) -> "Prompts":
        """A rule may hold prompts that only an earlier release had. They found its words, which it now has."""
        built_in = _read(BUILT_IN)
        return cls({name: text for name, text in custom.items() if name in built_in})

    @classmethod
    def read(cls, folder: Path | None) -> "Prompts":
        if folder is None:
            return cls({})
        if not (custom := _read(Path(folder))):
            raise PerceptionError(f"{folder}: this is not a folder with prompts. Copy those to change from {BUILT_IN}.")
        return cls(custom, folder)

    def fill(self, name: str, /, **blanks: object) -> str:
        return self._templates[name].substitute(blanks)


def _read(folder: Path) -> dict[str, str]:
    texts = {}
    for file in sorted(folder.glob("[!.]*.txt")):
        try:
            texts[file.stem] = file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise PerceptionError(f"{file}: cannot read the prompt as UTF-8 text: {error}") from None
    return texts
