import click
from click.shell_completion import get_completion_class
from msgspec import Struct

from core.cli.derive import json_option, wants_json
from core.cli.draw import print_json


class Completion(Struct):
    script: str


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@json_option
@click.pass_context
def completion(ctx: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands in a shell.

    \b
    Examples:
      eval "$(pathlore completion bash)"
      pathlore completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(ctx.find_root().command, {}, "pathlore", "_PATHLORE_COMPLETE").source()
    if wants_json(ctx):
        print_json(Completion(script))
    else:
        click.echo(script)
