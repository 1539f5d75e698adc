from pathlib import Path

import click
from msgspec import Struct

from core.base.context import Context
from core.cli.derive import json_option, wants_json
from core.cli.draw import print_json, progress_bar

DEFAULT_PORT, DEFAULT_HOST = 4949, "127.0.0.1"
MAX_PORT, MAX_MINUTES = 65535, 7 * 24 * 60
PORT_HELP = "0 takes a free one."
HOST_HELP = "Any but loopback needs a token. `auto` is the Tailscale address, or else loopback."


class Listening(Struct):
    url: str
    project: Path


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, MAX_PORT),
    default=DEFAULT_PORT,
    metavar="N",
    help=f"{PORT_HELP} Default: {DEFAULT_PORT}.",
)
@click.option("--host", default=DEFAULT_HOST, metavar="ADDRESS", help=f"{HOST_HELP} Default: {DEFAULT_HOST}.")
@click.option("--open", "opens", is_flag=True, help="Open it in the browser.")
@click.option(
    "--sync-every",
    type=click.IntRange(0, MAX_MINUTES),
    default=0,
    metavar="MINUTES",
    help="Also run `sync`, now and this often.",
)
@json_option
@click.pass_context
def serve(ctx: click.Context, port: int, host: str, opens: bool, sync_every: int, as_json: bool) -> None:
    """Explore sessions, usage, notes and the knowledge graph in a browser.

    Notes and the graph are those of the project around the working folder. Ctrl+C stops it.

    \b
    Examples:
      pathlore serve --open
      pathlore serve --host auto --port 8080
    """
    import threading
    import webbrowser

    from core.web.address import access_token, address_of, listen
    from core.web.server import prepare_index, run_server, sync_periodically

    context = Context.from_environment()
    with listen(host, port) as listener:
        token = access_token(context, listener)
        url, project = address_of(listener, token), context.project().root
        if wants_json(ctx):
            print_json(Listening(url, project))
        else:
            click.echo(f"pathlore is at {url}" + "\nWhoever has this address can read your sessions." * bool(token))
        with progress_bar() as progress:
            prepare_index(context.replace(progress=progress))
        if sync_every:
            sync_periodically(sync_every)
        if opens:
            # A browser in the terminal would not return before the server had answered it.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        run_server(context, listener, token)
