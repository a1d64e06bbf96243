import sys
from pathlib import Path

# `python -m` puts the working folder first on the path, where a user's metrics.py would hide ours.
if not sys.flags.safe_path and Path(sys.path[0]).resolve() != Path(__file__).resolve().parents[1]:
    del sys.path[0]

from turnmark.cli import main

main()
