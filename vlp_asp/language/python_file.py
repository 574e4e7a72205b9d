"""Running the Python file that a grammar names."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from vlp_asp.errors import LanguageError


class PythonFile(NamedTuple):
    module: ModuleType
    code: str
    """A hash of every Python file in its folder, since it may import them."""
    is_cached: bool = True

    def function(self, primitive: str) -> Callable[..., object] | None:
        found = getattr(self.module, primitive.removesuffix("?"), None)
        return found if callable(found) else None


def run_python_file(path: Path) -> PythonFile:
    path = path.resolve()
    files = sorted(file for file in path.parent.glob("*.py") if file.is_file())
    module = ModuleType(f"vlp_asp_plugin_{path.stem}")
    module.__file__ = str(path)
    known = set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        code = sha256(b"\0".join(file.read_bytes() for file in (path, *files))).hexdigest()
    except (Exception, SystemExit) as error:
        raise LanguageError(f"cannot run {path.name}: {describe_failure(error, str(path))}") from error
    finally:
        sys.path.remove(str(path.parent))
        # Forget its neighbours, so that loading the grammar again runs their edited code.
        for name in {file.stem for file in files} - known:
            sys.modules.pop(name, None)
    return PythonFile(module, code)


def describe_failure(error: BaseException, file: str) -> str:
    """The exception, and the last line of the user's file that it passed."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({Path(file).name}, line {lines[-1]})" if lines else "")
