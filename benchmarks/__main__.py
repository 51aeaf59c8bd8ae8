"""Every timing in docs/benchmarks.md.

python -m benchmarks [commands] [reach] [pages] [devices] [ads_api]
"""

import subprocess
import sys

PARTS = ("commands", "reach", "pages", "devices", "ads_api")

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no part called {min(unknown)}. The parts are {', '.join(PARTS)}.")
for part in sys.argv[1:] or PARTS:
    print(f"## {part}", flush=True)
    # Each has a process of its own, so that none inherits another's memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
