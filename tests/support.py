"""What tests of every layer share."""

import csv
import os
import subprocess
import sys
from pathlib import Path

ESTATE = Path(__file__).parent / "data" / "estate"


def run(*args, cwd=None, env=None, stdin=""):
    """Run the command line as a user does. No run may end in a traceback."""
    command = [sys.executable, "-m", "hive3migrate", *map(str, args)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), input=stdin, text=True, capture_output=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def expected():
    """Each table of the reference estate, with its forecast and its outcome under the safe policy."""
    with (ESTATE / "expected.csv").open() as file:
        return {row["table"]: (row["forecast"], row["outcome"]) for row in csv.DictReader(file)}
