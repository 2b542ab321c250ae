"""A release's modules, public names and arguments, and whether a later tree still offers them.

python released_names.py freeze PACKAGE FILE    write them, in the release's own checkout
python released_names.py check PACKAGE FILE     print what no longer resolves
"""

import ast
import importlib
import inspect
import json
import os
import sys
from pathlib import Path

SOURCE = ("backend", "cli", "marionette_blender", "operators", "panels")


def defined_in(body):
    """The public names that a module's or a class's statements bind, imports aside."""
    names = []
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
    return [name for name in dict.fromkeys(names) if not name.startswith("_") or name in ("__call__", "__version__")]


def arguments_of(function):
    """As in a `def`, without annotations: `=` marks a default. None where Python knows no signature."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    words = []
    for each in parameters:
        if each.kind == each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        words.append(marks.get(each.kind, "") + each.name + "=" * (each.default is not each.empty))
    return ", ".join(words)


def freeze(package):
    root, frozen = Path(importlib.import_module(package).__file__).parent, {}
    for path in [root / "__init__.py", *sorted(path for top in SOURCE for path in (root / top).rglob("*.py"))]:
        name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix("__init__").rstrip(".")
        module, tree = importlib.import_module(f"{package}.{name}".rstrip(".")), ast.parse(path.read_bytes())
        names = frozen[name] = dict.fromkeys([*defined_in(tree.body), *getattr(module, "__all__", ())])
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in names:
                value = getattr(module, node.name)
                names[node.name] = arguments_of(value)
                methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
                for member in defined_in(node.body) if isinstance(node, ast.ClassDef) else ():
                    names[f"{node.name}.{member}"] = arguments_of(getattr(value, member)) if member in methods else None
    return frozen


def accepts_every_call(function, released):
    """Whether each argument keeps its place, its name and its default, and each new one has a default."""
    before, now = ([word for word in (text or "").split(", ") if word] for text in (released, arguments_of(function)))
    by_place, by_place_now = (
        [word.rstrip("=") for word in words[: next((i for i, w in enumerate(words) if w[0] == "*"), None)]]
        for words in (before, now)
    )
    kept = all(word in now or f"{word}=" in now or word == "*" for word in before)
    optional = all(word in before or word.endswith("=") or word.startswith("*") for word in now)
    return kept and optional and by_place_now[: len(by_place)] == by_place


def resolve(module, name):
    owner, _, member = name.partition(".")
    value = getattr(module, owner)
    if member and not hasattr(value, member) and any(member in inspect.get_annotations(each) for each in value.__mro__):
        return None  # a field without a default, or one of Blender's properties
    return getattr(value, member) if member else value


def broken(package, frozen):
    faults = []
    for path, names in frozen.items():
        try:
            module = importlib.import_module(f"{package}.{path}".rstrip("."))
        except ImportError as error:
            faults.append(f"{path}: {error}")
            continue
        for name, arguments in names.items():
            try:
                value = resolve(module, name)
            except AttributeError:
                faults.append(f"{path}.{name} is gone")
                continue
            if inspect.ismodule(value):
                faults.append(f"{path}.{name} is hidden by a module")
            elif arguments is not None and not accepts_every_call(value, arguments):
                faults.append(f"{path}.{name} took ({arguments}) and takes ({arguments_of(value)})")
    return faults


if __name__ == "__main__":
    verb, package, file = sys.argv[1:]
    if verb == "freeze":
        modules = (f"{json.dumps(name)}: {json.dumps(names)}" for name, names in freeze(package).items())
        Path(file).write_text("{\n" + ",\n".join(modules) + "\n}\n")
    faults = broken(package, json.loads(Path(file).read_text()))
    print(*faults, f"{len(faults)} broken", sep="\n", flush=True)
    os._exit(bool(faults))  # bpy can hang on exit
