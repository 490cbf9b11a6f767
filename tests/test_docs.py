"""The manual's examples run, and print what it says that they print."""

import doctest
import os
import re
import shlex
import shutil
from glob import glob

import pytest

from helpers import ROOT, penguins_file, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(pycon|console)", p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples(page, cli):
    """A block whose first line is `# NAME.py` or `# NAME.toml` is a file for the blocks after it."""
    shutil.copy(penguins_file(), "penguins.csv")
    shutil.copytree(ROOT / "scenarios", "scenarios")
    if page.name == "harden.md":  # it continues the audit's page
        write("segments.py", BLOCK.search(page.with_name("audit.md").read_text("utf-8"))[2])
    flags, names, ran = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE, {}, 0
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# (\S+\.(py|toml|csv))\n", text):
            write(named[1], text)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed == 0
            names, ran = test.globs, ran + 1
        elif kind == "console":
            for command, shown in re.findall(r"^\$ advgame (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
                words = [min(glob(word)) if "*" in word else word for word in shlex.split(command, comments=True)]
                done = cli(*words)
                assert done.status == command.endswith("# status 1"), done.err
                assert not shown or doctest.OutputChecker().check_output(shown, done.out, flags), done.out
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not os.path.exists(page.parent / target)] == []
