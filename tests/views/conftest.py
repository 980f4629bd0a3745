from importlib.resources import files

import pytest

from tests.support.processes import launched_chromium

PAGES = files("toolgym.system.pages")


@pytest.fixture
def canvas(page):
    """A page with the styles and the script that the report and the playground share."""
    styles = "".join((PAGES / name).read_text() for name in ("base.css", "view.css"))
    page.set_content(f'<!doctype html><style>{styles}</style><main><section class="card" id="view"></section></main>')
    page.add_script_tag(content=(PAGES / "view.js").read_text())
    return page


@pytest.fixture(scope="module")
def viewer():
    with launched_chromium() as browser:
        yield browser
