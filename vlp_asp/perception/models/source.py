"""Where a model's files are, and which version they are, found without torch or the network when possible."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from vlp_asp.cache import key
from vlp_asp.errors import PerceptionError, VlpError


class Source(NamedTuple):
    name: str
    commit: str | None
    """None for a folder."""
    version: str
    """Changes whenever the model may have."""


def locate(name: str, revision: str | None = None) -> Source:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise PerceptionError(f"{name}: this folder holds no model: it has no config.json.")
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("?*.*")]
        return Source(str(folder.resolve()), None, key(sorted(files)))

    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config, str):
            from huggingface_hub import hf_hub_download

            config = hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # The hub's errors have no common root: they are its own, httpx's and Python's.
        raise PerceptionError(
            f"{name}: this is not a folder, and the Hugging Face hub did not supply a model of that name: "
            f"{first_line(error)} Check the name and the connection; a gated model needs HF_TOKEN."
        ) from None
    commit = Path(config).parent.name
    return Source(name, commit, commit)


@contextmanager
def as_one_message(failure: str) -> Iterator[None]:
    try:
        yield
    except VlpError:
        raise
    except Exception as error:  # Models fail in every way: OSError, ValueError, KeyError, ImportError, out of memory.
        if "trust_remote_code" in str(error):
            raise PerceptionError(f"{failure}: it runs code of its own. Allow that with --trust-remote-code.") from None
        raise PerceptionError(f"{failure}: {first_line(error)}") from error


def first_line(error: BaseException) -> str:
    """A library's message, cut down to fit in one of ours."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:300].rstrip(". ") + "."
