"""Random problems, with each risk and both ends of each bracket rechecked. The sweep is one of the library's tests."""

import subprocess
from collections.abc import Iterator

from harness import HERE, Bench, Table, verdict

COMMAND = ["cargo", "test", "--workspace", "--test", "bounds", "long_sweep", "--", "--ignored", "--nocapture"]
KINDS = {
    "closed": "`minimax`, closed range, convex loss",
    "risk": "`risk`",
    "open": "`minimax`, open range",
    "not-convex": "`minimax`, loss not convex",
}


def run(_bench: Bench) -> Iterator[Table]:
    output = subprocess.run(COMMAND, cwd=HERE.parent, capture_output=True, text=True, check=False).stdout
    rows = []
    for line in output.split("sweep: ")[1:]:
        kind, *figures = line.split()[:6]
        count, reached, untrue, in_scope, proved = map(int, figures)
        met = reached >= 0.999 * count and untrue == 0
        share = f"{proved / in_scope:.2%} of {in_scope:,}" if in_scope else ""
        target = verdict("99.9%, and none false", met)
        rows.append([KINDS[kind], f"{count:,}", f"{reached / count:.2%}", untrue, share, target])
    yield Table("The sweep", ["Kind", "Problems", "Answered in full", "False", "Proved by `verify`", "Target"], rows)
