"""Random minimax problems, with both ends of each bracket rechecked. The sweep itself is one of the library's tests."""

import subprocess
from collections.abc import Iterator

from harness import HERE, Bench, Table, verdict

COMMAND = ["cargo", "test", "--workspace", "--test", "all", "long_sweep", "--", "--ignored", "--nocapture"]


def run(_bench: Bench) -> Iterator[Table]:
    output = subprocess.run(COMMAND, cwd=HERE.parent, capture_output=True, text=True, check=False).stdout
    count, reached, untrue = map(int, output.split("sweep: ")[1].split()[:3])
    met = reached >= 0.999 * count and untrue == 0
    row = [f"{count:,}", f"{reached / count:.2%}", untrue, verdict("99.9%, and none false", met)]
    yield Table("The minimax sweep", ["Problems", "Reach their tolerance", "False brackets", "Target"], [row])
