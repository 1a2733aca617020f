"""Taking the messages out of a module's syntax tree, since their wording changes no result."""

import ast

_PRINTERS = {"print", "logger", "warnings"}
_TEXT = ast.Constant | ast.JoinedStr


def without_messages(tree: ast.Module) -> ast.Module:
    """Blank what is raised, logged, printed or shown beside a progress bar, in place."""
    used_before = _used_names(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            node.msg = None
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
        elif isinstance(node, ast.Call):
            _blank_call(node)

    # A message may be kept in a variable first. A public constant may serve other modules too.
    unused = used_before - _used_names(tree)
    for_messages = {name for name in unused if name.startswith("_") or name.islower()}
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], text) if name in for_messages:
                node.value = _blanked(text)
    return tree


def _blank_call(call: ast.Call) -> None:
    function = ast.unparse(call.func)
    writes_a_file = any(keyword.arg == "file" for keyword in call.keywords)
    is_printed = function.partition(".")[0] in _PRINTERS and not writes_a_file
    if is_printed or function.endswith("Error"):
        call.args = []
    elif function == "progress":
        call.args = [_blanked(argument) for argument in call.args]


def _blanked(value: ast.expr) -> ast.expr:
    return ast.Constant("") if isinstance(value, _TEXT) else value


def _used_names(tree: ast.Module) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}
