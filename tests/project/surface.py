"""Lists all that is public. `python -m tests.project.surface` rewrites surface.txt, which may only ever gain lines."""

import ast
import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer

import toolgym
from toolgym.cli import app
from toolgym.client.asynchronous import AsyncActor, AsyncClient
from toolgym.client.base import Actor
from toolgym.client.remote import RemoteClient
from toolgym.core.document import Document
from toolgym.core.protocol import State
from toolgym.grading.goals import Baseline
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Start, Step
from toolgym.loading.registry import environment_names, load_environment
from toolgym.server.app import create_app
from toolgym.server.sessions import Sessions
from toolgym.tasks.dice import Dice

PINNED = Path(__file__).with_name("surface.txt")
MODULES = (
    *("toolgym", "toolgym.authoring", "toolgym.integrations.chat", "toolgym.integrations.levels"),
    *("openenv_wrapper.client", "openenv_wrapper.data_models"),
)
# Users never import these, but are handed them.
RETURNED = (Actor, AsyncActor, AsyncClient, RemoteClient, State, Baseline, Dice, Document, Ending, Start, Step)
# Members that core uses, and that the manual doesn't offer.
UNOFFERED = {
    "toolgym.authoring.Context": ["(seed", "(ids_", ".seed", ".ids_", ".notices"],
    "toolgym.authoring.ToolError": [".payload"],
    "toolgym.authoring.App": [".field_kinds", ".task_view"],
    "toolgym.authoring.Diff": [".meaning"],
    "toolgym.authoring.Fact": [".meaning"],
    "toolgym.authoring.Part": [".colleagues"],
    "toolgym.authoring.Ref": [".lookup"],
    "toolgym.authoring.Solver": ["(", ".always_finishes", ".recover", ".run"],
    "toolgym.authoring.Stage": [".naming", ".request", ".solver", ".start"],
    "toolgym.authoring.Tool": [".full_schema", ".listing"],
}
# These can be imported too, to annotate what users are handed.
for name, hidden in {
    "Baseline": [".read_records", ".records"],
    "Document": [".folder", ".lines", ".location", ".name"],
    "Ending": [".app", ".baseline", ".judge", ".finish"],
}.items():
    UNOFFERED[f"<{name}>"] = UNOFFERED[f"toolgym.authoring.{name}"] = hidden
INTERNAL = tuple(owner + member for owner, members in UNOFFERED.items() for member in members)


def parameters(name, function):
    """A line for each, so that a new optional one only adds a line."""
    yield f"{name}()"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        need = "required" if parameter.default is parameter.empty else "optional"
        if parameter.name != "self" and not parameter.name.startswith("_"):
            yield f"{name}({parameter.name}) {place} {need}"


def members(name, value, *, built_by_users=True):
    if not inspect.isclass(value):
        yield from parameters(name, value) if inspect.isfunction(value) else [name]
        return
    yield name
    own = [base for base in value.__mro__ if base.__module__.startswith("toolgym")]
    fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    for position, field in enumerate([*fields, *getattr(value, "__struct_fields__", ())]):
        yield f"{name}.{field} {position}"
    if built_by_users and not fields and any("__init__" in vars(base) for base in own):
        yield from parameters(name, value.__init__)
    for key in {key for base in own for key in vars(base) if not key.startswith(("_", "model_"))} - set(fields):
        member = getattr(value, key, None)
        if inspect.isroutine(member) and callable(member):
            yield from parameters(f"{name}.{key}", member)
        elif key not in getattr(value, "__struct_fields__", ()):
            yield f"{name}.{key}"


def python_names():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    for returned in RETURNED:
        yield from members(f"<{returned.__name__}>", returned, built_by_users=False)
    # Read as text, because their packages clash and can't all be imported here.
    for path in Path(toolgym.__file__).with_name("integrations").glob("*.py"):
        tree = ast.parse(path.read_text()).body
        listed = [node.value for node in tree if ast.unparse(node).startswith("__all__")]
        for node in tree:
            if listed and getattr(node, "name", None) in ast.literal_eval(listed[0]):
                name = f"toolgym.integrations.{path.stem}.{node.name}"
                yield name
                if isinstance(node, ast.FunctionDef):
                    yield from (f"{name}({argument.arg}) {place}" for place, argument in enumerate(node.args.args))
                    yield from (f"{name}({argument.arg}) keyword" for argument in node.args.kwonlyargs)


def commands(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in parameter.opts)
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", child)


def environments():
    for name in environment_names():
        environment = load_environment(name)
        yield from (f"environment {name}: suite {suite}" for suite in environment.suites.names)
        for tool in environment.tools:
            if not tool.listed:  # it is promised by its route, and not by its name
                yield f"environment {name}: {tool.route}"
                continue
            yield f"environment {name}: {tool.name}"
            yield from (f"environment {name}: {tool.name}({key})" for key in tool.input_schema["properties"])
        own = environment.serving.routes(environment) if environment.serving.routes else ()
        routes = create_app(Sessions(environment)).routes if name == "calendar" else own
        for route in routes:
            methods = set(getattr(route, "methods", None) or ["ANY"]) - {"HEAD"}
            yield from (f"route of {name}: {method} {route.path}" for method in methods)


def surface():
    lines = {*python_names(), *commands("$ toolgym", typer.main.get_command(app)), *environments()}
    return sorted(line for line in lines if not line.startswith(INTERNAL))


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")
