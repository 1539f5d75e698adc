"""What `pathlore server up` of the first release left behind still starts, and is still understood."""

import shutil
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from core.web.address import access_token
from core.web.service import control
from core.web.service.launchd import Launchd
from core.web.service.systemd import Systemd
from tests.support import FIXTURES, PATHLORE, Workspace, needs
from tests.web.conftest import managers as managers
from tests.web.conftest import stand_in as stand_in
from tests.web.explorer import Site, write_session

STORED = FIXTURES / "formats/1/service"


@needs("posix")
@pytest.mark.usefixtures("managers")
@pytest.mark.parametrize(
    ("manager", "name"),
    [
        (Systemd(), ".config/systemd/user/pathlore.service"),
        (Launchd(), "Library/LaunchAgents/local.pathlore.server.plist"),
    ],
    ids=["systemd", "launchd"],
)
def test_an_installed_service_runs_this_release(manager, name, home):
    shop, definition = Workspace(home / "code/我的 shop"), (STORED / name.rpartition("/")[2]).read_text("utf-8")
    here = {"/home/dev/.local/bin/pathlore": PATHLORE, "/home/dev": str(home), "--port=4949": "--port=0"}
    for there, replacement in here.items():
        definition = definition.replace(there, replacement)
    Workspace(home).write({name: definition})
    shutil.copytree(STORED / "server", home / "pathlore/data/server")
    write_session(home).prompt("Seen by the service").reply("Yes")
    status = control.restart(shop.context(), manager)
    assert status.running and str(status.project) == str(shop.root)
    assert "Seen by the service" in Site(urlsplit(status.url).port).html("/sessions")
    assert not control.bring_down(shop.context(), manager).installed


def test_the_log_and_the_token(project, home):
    shutil.copytree(STORED / "server", home / "pathlore/data/server")
    ctx, running = project.context(), SimpleNamespace(name="stand-in", file=STORED / "pathlore.service", pid=lambda: 7)
    status = control.status(ctx, running)
    assert (status.url, str(status.project)) == ("http://127.0.0.1:4949/", "/home/dev/code/我的 shop")
    assert control.log_lines(ctx)[-1].endswith(" sync done")
    tailscale = SimpleNamespace(getsockname=lambda: ("100.64.0.5", 4949))
    assert access_token(ctx, tailscale) == "not-a-secret_0123456789abcdefghi"
