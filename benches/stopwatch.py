"""Run a command, and print its wall-clock seconds and peak memory in bytes.

A child's peak memory starts at its parent's, so the parent is this small process and not the benchmark.
"""

import os
import sys
import time

if __name__ == "__main__":
    discard_output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard_output)
    _, status, usage = os.wait4(child, 0)
    print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    sys.exit(os.waitstatus_to_exitcode(status))
