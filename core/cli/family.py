"""A command whose second word picks an operation, such as `docs search`."""

import os
from collections.abc import Callable
from typing import Any

import click

from core.base.errors import UsageError
from core.cli.derive import command_for, json_option, wants_json
from core.operations.declare import Operation


class Family(click.Group):
    def __init__(self, name: str, help: str, members: list[str], load: Callable[[str], Operation[Any, Any]]) -> None:
        super().__init__(name, help=help, invoke_without_command=True)
        self._members, self._load = members, load
        json_option(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self._members

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_for(self._load(cmd_name)) if cmd_name in self._members else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self._members or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        remedy = f"Use one of: {', '.join(self._members)}."
        if os.path.lexists(str(self.name)):
            remedy += f" To put a note on the path, write `./{self.name}`."
        raise UsageError(f"`pathlore {self.name}` has no command `{args[0]}`.", remedy)

    def invoke(self, ctx: click.Context) -> None:
        ctx.find_root().params["as_json"] |= ctx.params["as_json"]
        super().invoke(ctx)
        if ctx.invoked_subcommand is None:
            show_commands(ctx)


def show_commands(ctx: click.Context) -> None:
    """For a call that names no command. Help is no JSON, so with `--json` that is an error."""
    if wants_json(ctx):
        ctx.fail("Missing COMMAND.")
    click.echo(ctx.get_help())
