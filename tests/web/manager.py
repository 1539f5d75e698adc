"""Stands in for `systemctl` and `launchctl`: it reads the written definition, and really runs what that says."""

import os
import plistlib
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

PID_FILE = Path.home() / "service.pid"


def running():
    with suppress(OSError):
        pid = int(PID_FILE.read_text())
        os.kill(pid, 0)
        # In a container, nothing may collect a process that has ended.
        status = Path(f"/proc/{pid}/stat")
        return 0 if status.exists() and ") Z " in status.read_text() else pid
    return 0


def stop():
    if pid := running():
        os.killpg(pid, signal.SIGTERM)
    while running():
        time.sleep(0.02)
    PID_FILE.unlink(missing_ok=True)


def start(command, folder, environment, log):
    with open(log, "ab") as out:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
        environment = environment | {"HOME": str(Path.home())}
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    PID_FILE.write_text(str(process.pid))


def systemctl(scope, verb, *_):
    assert scope == "--user"
    if verb == "show":
        print(running())
    if verb in ("restart", "disable"):
        stop()
    if verb == "restart":
        unit = (Path.home() / ".config/systemd/user/pathlore.service").read_text("utf-8").replace("%%", "%")

        def values(key):
            return re.findall(f"(?m)^{key}=(.*)", unit)

        def words(line):
            return [re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), w) for w in re.findall('"(.*?)"', line)]

        environment = dict(words(line)[0].split("=", 1) for line in values("Environment"))
        log = values("StandardOutput")[0].removeprefix("append:")
        start(words(values("ExecStart")[0]), values("WorkingDirectory")[0], environment, log)


def launchctl(verb, target, file=None):
    assert target.startswith(f"gui/{os.getuid()}")
    if verb in ("print", "bootout") and not PID_FILE.exists():
        sys.exit("Could not find service")
    if verb == "print" and (pid := running()):
        print(f"\tstate = running\n\tpid = {pid}")
    elif verb == "bootout":
        stop()
    elif verb == "bootstrap":
        if PID_FILE.exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        job = plistlib.loads(Path(file).read_bytes())
        start(job["ProgramArguments"], job["WorkingDirectory"], job["EnvironmentVariables"], job["StandardOutPath"])


if __name__ == "__main__":
    {"systemctl": systemctl, "launchctl": launchctl, "stop": stop}[sys.argv[1]](*sys.argv[2:])
