"""measure.py FILE TIMEOUT COMMAND...: runs COMMAND, then writes its wall-clock seconds and peak megabytes to FILE."""

import os
import signal
import sys
import time

usage_path, timeout_s, *command = sys.argv[1:]
start = time.perf_counter()
pid = os.posix_spawnp(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
signal.alarm(int(timeout_s))
_, wait_status, usage = os.wait4(pid, 0)
with open(usage_path, "w") as usage_file:
    usage_file.write(f"{time.perf_counter() - start} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(wait_status) & 255)
