"""A hash of the code that a module runs, found by reading its imports and without running it."""

import ast
import hashlib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from conceptlayers.studies.engine.messages import without_messages

SOURCE = Path(__file__).parents[3]
# These change no result. Of the config, a job hashes the values that it is given.
_INERT = frozenset(
    f"conceptlayers.{name}"
    for name in ("formats.card", "errors", "io.files", "io.progress", "studies.shared.config")
)
# The reader of tables counts by what it reads: see `shared/fingerprints.py`.
READER = "conceptlayers.io.reading"
_READER_PARTS = frozenset({READER, "conceptlayers.io.columns", "conceptlayers.io.decoding"})


@dataclass(frozen=True)
class _Import:
    """`from module import name`, or `import module` if there is no name."""

    module: str
    name: str | None = None


@dataclass(frozen=True)
class _ParsedModule:
    code: str  # without comments, docstrings, messages and layout
    imports: list[tuple[str, _Import]]  # each with the name that it binds
    own_names: set[str]  # the names that it defines or uses, imports aside


@cache
def code_digests(module: str, source: Path = SOURCE) -> dict[str, str]:
    """Hash a module and each that it imports from `source`, by module name.

    Comments, layout and the wording of messages don't count.
    """
    code = reachable_code(module, source)
    return {name: hashlib.sha256(code[name].encode()).hexdigest()[:16] for name in sorted(code)}


def reachable_code(module: str, source: Path = SOURCE) -> dict[str, str]:
    """Return the code of a module and of all that it imports from `source`, by module name."""
    code: dict[str, str] = {}
    seen: set[_Import] = set()
    pending = [_Import(module)]
    left_out = _INERT if module == READER else _INERT | _READER_PARTS
    while pending:
        wanted = pending.pop()
        if wanted in seen or wanted.module in left_out:
            continue
        seen.add(wanted)
        submodule = f"{wanted.module}.{wanted.name}"
        is_submodule = bool(wanted.name and _file(submodule, source))
        if is_submodule:
            pending.append(_Import(submodule))
        file = _file(wanted.module, source)
        if file is None:
            continue
        parsed = _parse(file, wanted.module)
        is_bound = wanted.name in parsed.own_names or wanted.name in dict(parsed.imports)
        if is_bound or not is_submodule:
            code[wanted.module] = parsed.code
            pending.extend(_followed(wanted, parsed, file, source))
    return code


def _followed(wanted: _Import, parsed: _ParsedModule, file: Path, source: Path) -> list[_Import]:
    """Choose which of a module's imports the importer of `wanted` depends on.

    That is all of them, unless a package only passes the name on. Then it is the name's home
    alone, or a job that uses one public name would be redone after a change to any other.
    """
    everything = [imported for _, imported in parsed.imports]
    if file.name != "__init__.py" or wanted.name in parsed.own_names:
        return everything
    # A lazy package declares its names' homes under `if TYPE_CHECKING`.
    homes = [imported for bound, imported in parsed.imports if bound == wanted.name]
    if homes:
        return homes
    if "__getattr__" in parsed.own_names:  # Any of its modules may be asked for.
        everything += [_Import(module_name(each, source)) for each in file.parent.rglob("*.py")]
    return everything


def module_name(file: Path, source: Path = SOURCE) -> str:
    """Return the name under which a file in `source` is imported."""
    return ".".join(file.relative_to(source).with_suffix("").parts).removesuffix(".__init__")


@cache
def _file(module: str, source: Path) -> Path | None:
    path = source.joinpath(*module.split("."))
    candidates = (path / "__init__.py", path.with_suffix(".py"))
    # A class such as `Model` must not pass for `model.py` on a disk that ignores case.
    if not path.parent.is_dir() or path.name not in {each.stem for each in path.parent.iterdir()}:
        return None
    return next((file for file in candidates if file.is_file()), None)


@cache
def _parse(file: Path, module: str) -> _ParsedModule:
    tree = without_messages(ast.parse(file.read_bytes()))
    own_names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            own_names.add(node.id)
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            own_names.add(node.name)
        can_have_docstring = ast.Module | ast.ClassDef | ast.FunctionDef
        if isinstance(node, can_have_docstring) and ast.get_docstring(node) is not None:
            del node.body[0]
    # A module's behaviour also depends on the packaged lists that it names.
    named = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    lists = [each for each in sorted(file.parent.glob("*.t*")) if each.name in named]
    data = [_content(each) for each in lists]
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return _ParsedModule(
        "\n".join([ast.unparse(tree), *map(repr, data)]), list(_imports(tree, package)), own_names
    )


def _content(file: Path) -> object:
    """A packaged list, without any comments."""
    text = file.read_text(encoding="utf-8")
    return tomllib.loads(text) if file.suffix == ".toml" else text


def _imports(tree: ast.AST, package: str) -> Iterator[tuple[str, _Import]]:
    """Find every import, those inside functions too. Relative ones start from `package`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name, _Import(alias.name)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                name = None if alias.name == "*" else alias.name
                yield alias.asname or alias.name, _Import(module, name)
