"""The examples in the manual."""

import re

from tests.support.processes import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def published_example():
    [example] = [block for block in blocks(ROOT / "docs" / "python.md", "python") if "from_hub" in block]
    return example
