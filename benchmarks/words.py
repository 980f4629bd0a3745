"""the suite `calendar`, played with only Google's REST APIs and words"""

import json
import subprocess
import sys
from tempfile import TemporaryDirectory

from tests.support.google_agent import google_agent, judge
from tests.support.mock_provider import mock_provider


def run():
    with google_agent() as agent, mock_provider(judge) as model, TemporaryDirectory() as folder:
        judging = ["--judge", "openai:judge", "--judge-base-url", f"{model.url}/v1"]
        command = [sys.executable, "-m", "toolgym", "eval", "calendar", *agent.flags, *judging, "--json"]
        summary = json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
    yield "tasks passed, with a mock judge", f"{summary['passed']:,} of {summary['episodes'] + summary['left_out']:,}"
    yield "replies that the judge read", f"{summary['judged']:,}"
