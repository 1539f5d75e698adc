"""`stopwatch.py REPORT COMMAND...` runs a command, and writes its time, processor time and peak memory to REPORT.

It is a small process of its own because a child's peak memory starts at that of its parent.
"""

import os
import signal
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    child = os.posix_spawnp(command[0], command, os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    _, status, usage = os.wait4(child, 0)
    elapsed = time.perf_counter() - start
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w") as file:
        print(1000 * elapsed, 1000 * (usage.ru_utime + usage.ru_stime), peak_bytes / 1e6, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
