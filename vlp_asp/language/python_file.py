"""Running the Python file that a grammar names."""

import ast
import site
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from vlp_asp.errors import LanguageError, VlpError

FUNCTION = "function:"
"""How the `code` of a plain function starts."""

_helpers: set[str] = set()
"""The user's own modules and packages that the last file imported. The next file imports them afresh."""


class PythonFile(NamedTuple):
    module: ModuleType
    code: str
    """A hash of the file, and of the user's own modules that it imports. Installed libraries are left out."""
    is_cached: bool = True

    def function(self, primitive: str) -> Callable[..., object] | None:
        found = getattr(self.module, primitive.removesuffix("?"), None)
        return found if callable(found) else None


def run_python_file(path: Path) -> PythonFile:
    path = path.resolve()
    for name in [name for name in sys.modules if name.partition(".")[0] in _helpers]:
        del sys.modules[name]
    _helpers.clear()
    module = ModuleType(f"vlp_asp_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    known = set(sys.modules)
    sys.path.insert(0, str(path.parent))
    # Python trusts its compiled copy of a module after an edit that keeps the size, within the same second.
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise LanguageError(f"cannot run {path.name}: {_described(error, str(path))}") from error
    finally:
        folders = _own_folders()
        imported = {name: list(_places(name, folders)) for name in set(sys.modules) - known}
        _helpers.update(name for name, places in imported.items() if places and "." not in name)
        sys.dont_write_bytecode = setting
        sys.path.remove(str(path.parent))
    files = _with_imports([path, *(place for places in imported.values() for place in places)], folders)
    texts = sorted(file.read_bytes().replace(b"\r\n", b"\n") + b"\0" + file.name.encode() for file in files)
    return PythonFile(module, sha256(b"\0".join(texts)).hexdigest())


def result_of(function: Callable[..., Any], arguments: Sequence[object], failure: Callable[[str], VlpError]) -> Any:
    """What a user's function returns. `failure` makes the error to raise from a description of what went wrong."""
    try:
        result = function(*arguments)
    except VlpError:  # from a Thing's image, or from a Measure
        raise
    except (Exception, SystemExit) as error:
        file = getattr(getattr(function, "__code__", None), "co_filename", "")
        raise failure(f"raised {_described(error, file)}") from error
    # NumPy and PyTorch have their own kinds of number.
    return result.item() if getattr(result, "shape", None) == () else result


def _described(error: BaseException, file: str) -> str:
    """The exception, and the last line of the user's file that it passed."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({Path(file).name}, line {lines[-1]})" if lines else "")


def _own_folders() -> list[Path]:
    """Where Python looks for modules, without the standard library and the installed packages."""
    libraries = [Path(ast.__file__).parent, *map(Path, (*site.getsitepackages(), site.getusersitepackages()))]
    folders = (Path(entry).resolve() for entry in sys.path)
    return [folder for folder in folders if not any(folder.is_relative_to(one.resolve()) for one in libraries)]


def _places(module: str, folders: Sequence[Path]) -> Iterator[Path]:
    """The Python file or the package of that name, if one of the folders has it and no library came first."""
    top = module.partition(".")[0]
    loaded = getattr(sys.modules.get(top), "__file__", None)
    for folder in folders if top != "vlp_asp" else ():
        if not loaded or Path(loaded).resolve() in (folder / f"{top}.py", folder / top / "__init__.py"):
            place = folder.joinpath(*module.split("."))
            yield from (one for one in (place, Path(f"{place}.py"), place / "__init__.py") if one.exists())


def _with_imports(places: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """The files, and those that their import statements name, even inside a function that has not yet run."""
    files: set[Path] = set()
    waiting = list(places)
    while waiting:
        file = waiting.pop()
        if file.suffix == ".py" and file.is_file() and file not in files:
            files.add(file)
            with suppress(SyntaxError):  # it is reported if the import runs
                waiting += _imported_by(file, folders)
    return files


def _imported_by(file: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _places(alias.name, folders)
        elif isinstance(node, ast.ImportFrom):
            among = file.parents[node.level - 1 : node.level] if node.level else folders
            package = [node.module] if node.module else []
            for name in (*package, *(".".join((*package, alias.name)) for alias in node.names)):
                yield from _places(name, among)
