"""What programs may rely on, as read from the product. `make reference` adds what is new to interface.txt.

A line of that file is a subject, a tab, and its promises. Nothing is ever taken out of it.
"""

import ast
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import get_type_hints

import click
from msgspec import inspect

from core.base.settings import Settings
from core.cli.app import pathlore
from core.cli.derive import OperationCommand
from core.cli.programs.completion import Completion
from core.cli.programs.serve import Listening
from core.cli.version import Version
from core.mcp.tools import TOOLS, describe_tool
from core.web.openapi import openapi_document
from core.web.pages.catalog import PAGES
from lsp_server.drafts import AddArgs, EditArgs, Opened
from lsp_server.main import FEATURES
from lsp_server.server import Server
from tests.support import REPOSITORY

SNAPSHOT = Path(__file__).with_name("interface.txt")

_OTHER_TYPES = {
    "settings": Settings,
    "--version gives": Version,
    "serve gives": Listening,
    "completion gives": Completion,
    "lsp add takes": AddArgs,
    "lsp edit takes": EditArgs,
    "lsp add and edit give": Opened,
}
_UNPROMISED_PART = "page session gives turns[] runs[]"
_PLAIN_TYPES = {
    inspect.BoolType: "bool",
    inspect.IntType: "int",
    inspect.FloatType: "float",
    inspect.DateTimeType: "time",
    inspect.DateType: "date",
    inspect.AnyType: "any",
    inspect.StrType: "text",
    inspect.CustomType: "text",
}


def present():
    """A set of (subject, promise)."""
    root = click.Context(pathlore, info_name="pathlore")
    parts = (_commands(root), _other_types(), _routes(), _agents(), _editors(), _error_codes())
    return {promise for part in parts for promise in part}


def promised():
    lines = (line.split("\t") for line in SNAPSHOT.read_text("utf-8").splitlines())
    return {(subject, promise) for subject, promises in lines for promise in promises.split()}


def record():
    subjects = defaultdict(list)
    for subject, promise in sorted(promised() | present()):
        subjects[subject].append(promise)
    lines = [f"{subject}\t{' '.join(promises)}\n" for subject, promises in subjects.items()]
    SNAPSHOT.write_text("".join(lines), "utf-8", newline="\n")


def _commands(ctx):
    command, subject = ctx.command, ctx.command_path
    for option in command.get_params(ctx):
        if isinstance(option, click.Option):
            yield from ((subject, flag) for flag in option.opts)
            yield from ((subject, f"{option.opts[-1]}={choice}") for choice in getattr(option.type, "choices", ()))
    if isinstance(command, OperationCommand):
        yield from ((subject, f"{place}:{each.field.name}") for place, each in enumerate(command.positionals, 1))
        yield from _operation(command.operation)
    if isinstance(command, click.Group):
        for name in command.list_commands(ctx):
            yield from _commands(click.Context(command.get_command(ctx, name), ctx, name))


def _operation(operation):
    types = get_type_hints(operation.run)
    arguments = inspect.type_info(types["args"])
    required = [field.encode_name for field in arguments.fields if field.required]
    yield f"{operation.name} takes", f"required({','.join(required)})"
    yield from _fields(f"{operation.name} takes", arguments)
    yield from _fields(f"{operation.name} gives", inspect.type_info(types["return"]))


def _other_types():
    pages = {f"page {page.name} gives": page.data_type for page in PAGES}
    for subject, declared in (_OTHER_TYPES | pages).items():
        for promise in _fields(subject, inspect.type_info(declared)):
            if not promise[0].startswith(_UNPROMISED_PART):
                yield promise


def _fields(subject, struct):
    for field in struct.fields:
        yield from _values(subject, field.encode_name, field.type)


def _values(subject, key, kind):
    match kind:
        case inspect.Metadata():
            yield from _values(subject, key, kind.type)
        case inspect.UnionType():
            for member in kind.types:
                yield from _values(subject, key, member)
        case inspect.StructType():
            yield from _fields(f"{subject} {key}", kind)
        case inspect.CollectionType():
            yield from _values(subject, f"{key}[]", kind.item_type)
        case inspect.TupleType():
            yield subject, f"{key}:{len(kind.item_types)}-tuple"
        case inspect.DictType():
            yield from _values(subject, f"{key}{{}}", kind.value_type)
        case inspect.LiteralType():
            yield from ((subject, f"{key}={value}") for value in kind.values)
        case inspect.NoneType():
            pass
        case _:
            yield subject, f"{key}:{_PLAIN_TYPES[type(kind)]}"


def _routes():
    for path, methods in openapi_document()["paths"].items():
        yield "http GET", path
        yield from ((f"http {path}", parameter["name"]) for parameter in methods["get"]["parameters"])


def _agents():
    for name in TOOLS:
        yield from ((f"mcp {name}", argument) for argument in describe_tool(name)["inputSchema"]["properties"])
    yield from (("skills", file.parent.name) for file in REPOSITORY.glob("skills/*/SKILL.md"))


def _editors():
    server = Server()
    for feature in FEATURES:
        feature.register(server)
    yield from (("lsp commands", name) for name in server.protocol.fm.commands)
    extension = json.loads((REPOSITORY / "editors/vscode/package.json").read_text("utf-8"))["contributes"]
    yield from (("vscode commands", command["command"]) for command in extension["commands"])
    yield from (("vscode settings", name) for name in extension["configuration"]["properties"])
    plugin = (REPOSITORY / "editors/nvim/lua/pathlore/init.lua").read_text("utf-8")
    yield from (("neovim commands", name) for name in re.findall(r"(?m)^  (\w+) = '\w+',$", plugin))


def _error_codes():
    for file in (*REPOSITORY.glob("core/**/*.py"), *REPOSITORY.glob("lsp_server/**/*.py")):
        for call in ast.walk(ast.parse(file.read_bytes())):
            match call:
                case ast.Call(func=ast.Name("UserError"), args=[ast.Constant(code), *_]):
                    yield "error codes", code
                case ast.Call(func=ast.Name("UsageError"), args=[_, _, ast.Constant(code)]):
                    yield "error codes", code


if __name__ == "__main__":
    record()
