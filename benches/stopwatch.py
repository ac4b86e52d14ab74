"""`stopwatch.py LIMIT COMMAND...` prints the command's wall-clock seconds and peak memory in bytes.

The command is killed after LIMIT seconds, unless that is 0.

A child's peak memory starts at its parent's, so the parent is this small process and not the benchmark.
"""

import os
import signal
import sys
import time

if __name__ == "__main__":
    discard_output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=discard_output)
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, float(sys.argv[1]))
    _, status, usage = os.wait4(child, 0)
    print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    sys.exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
