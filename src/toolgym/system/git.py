"""Asks git which commit the current folder is at."""

import re
import subprocess

# Untracked files don't count, or a run stored in the repository would mark every later one as changed.
_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no")


def current_commit() -> tuple[str | None, bool]:
    """Returns the commit, or None where git or a commit is lacking, and whether tracked files differ from it."""
    try:
        status = subprocess.run(_STATUS, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None, False
    if not (commit := re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)):
        return None, False
    return commit[1].decode(), any(not line.startswith(b"#") for line in status.splitlines())
