from pathlib import Path

import click

from core.cli.derive import json_option, wants_json
from core.cli.draw import print_json


@click.command()
@json_option
@click.pass_context
def demo(ctx: click.Context, as_json: bool) -> None:
    """Show what an editor gets, on a scratch project.

    It starts the real language server with a scratch home, and touches none of your own notes.

    \b
    Examples:
      pathlore demo
    """
    import asyncio
    import tempfile

    from lsp_server.demo.story import tell

    def say(text: str) -> None:
        if not wants_json(ctx):
            click.echo(text)

    seen = asyncio.run(tell(Path(tempfile.mkdtemp(prefix="pathlore-demo-")).resolve(), say))
    if wants_json(ctx):
        print_json(seen)
