"""The long fault run: python -m tests.faults --database mariadb"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests import servers
from tests.faults.trial import run_trial
from tests.nodes import Node

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
parser.add_argument("--database", choices=servers.KINDS, default="mariadb")
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--faults", type=int, default=1_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--pause", type=float, default=0.7, help="mean seconds between faults")
options = vars(parser.parse_args())

folder, started = Path(tempfile.mkdtemp(prefix="daytally-faults-")), time.monotonic()
print(f"The logs are in {folder}", flush=True)
with (
    servers.KINDS[options.pop("database")]() as server,
    Node(folder, server.new_database()) as node,
):
    node.install()
    outcome = run_trial(node, **options)

print(f"{outcome.faults.total():,} faults in {time.monotonic() - started:.0f} seconds")
for name, count in outcome.faults.most_common():
    print(f"{count:>8,} {name}")
print(f"{outcome.rows:,} rows committed and {outcome.rolled_back:,} rolled back")
print(f"{outcome.counted_under_faults:.0%} of the actions were counted before the faults ended")
print(f"{outcome.rebuilds_done} rebuilds ran to their end")
print(f"{outcome.figures:,} figures compared: {outcome.lost} too low, {outcome.doubled} too high")
for line in [*outcome.complaints, *outcome.differences.items()][:20]:
    print(line)
sys.exit(bool(outcome.differences or outcome.complaints))
