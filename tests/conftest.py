import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, so each keeps to one thread.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")

_SHARED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=30, **_SHARED)
settings.register_profile("thorough", max_examples=2000, **_SHARED)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _draw_only_what_is_looked_at(request, monkeypatch):
    """Drawing is most of a small command's time, so PNG, PDF and a phone's figures wait for a test that needs them."""
    from advgame.pages import sheet

    def wide_only(draw, narrow=False, ax=None, figure_of=sheet.figure_of):
        return figure_of((lambda blank: None) if narrow else draw, narrow, ax)

    if not request.node.get_closest_marker("every_format"):
        monkeypatch.setattr("advgame.pages.page._KINDS", ("svg",))
    if "visit" not in request.fixturenames:
        monkeypatch.setattr("advgame.pages.sheet.figure_of", wide_only)


@pytest.fixture
def no_figures(monkeypatch):
    """For tests that write a page and look at none of its figures."""
    monkeypatch.setattr("advgame.pages.sheet.figure_of", lambda draw, narrow=False: None)
    monkeypatch.setattr("advgame.pages.sheet.render", lambda figure, kind: b"")
    monkeypatch.setattr("advgame.pages.fonts.font_advice", lambda figure: [])


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command line in this process."""
    from advgame.cli import main
    from helpers import Ran

    # Which test compiles the kernels depends on their order, so none of them may hear of it.
    monkeypatch.setattr("advgame.support.jit.announce_once", lambda text: None)

    def run(*args):
        capfd.readouterr()
        monkeypatch.setattr("sys.argv", ["advgame", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("no Chromium on PATH, so the pages are not tested in a browser")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def visit(browser):
    """Open a file offline. The test fails if the page errs, shows a dialog or asks for anything."""
    faults, contexts = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        address = path.resolve().as_uri()
        page.on("request", lambda r: r.url.startswith(("data:", address)) or faults.append(r.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
