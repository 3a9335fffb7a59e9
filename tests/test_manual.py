"""The manual builds, and its examples run and print what it says."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import exactnn as xn
from benchmarks import report

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PATH = re.compile(r"`([\w.]+/[\w./]*)`")
INTERNALS = [ROOT / "docs" / "architecture.md", *(ROOT / "docs" / "internals").glob("*.md")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "example"}
    for language, source in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(source, page.name, "exec"), names)
        else:
            test = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
            test.globs = names
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed


def test_the_manual_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-W", "-q", "docs", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


def test_the_readme_links_every_page():
    linked = {
        ROOT / path for path in re.findall(r"\((docs/.*?\.md)\)", PAGES[0].read_text("utf-8"))
    }
    assert linked == set(PAGES[1:]) - {ROOT / "docs" / "index.md"}


def test_the_paths_that_the_internals_cite_exist():
    cited = {path for page in INTERNALS for path in PATH.findall(page.read_text("utf-8"))}
    cited = {path for path in cited if not path.startswith("../")}
    assert "network/activation.py" in cited
    assert {
        p for p in cited if not (ROOT / p).exists() and not (ROOT / "exactnn" / p).exists()
    } == set()


def test_the_pages_for_users_name_no_internal_module():
    packages = {path.stem for path in (ROOT / "exactnn").glob("[a-z]*")} - set(xn.__all__)
    internal = re.compile(rf"`(?:exactnn[./])?(?:{'|'.join(packages)})[./][\w./]*`")
    assert internal.search("`base.files.MAX_FILE_BYTES`") and internal.search("`exactnn/cells/`")
    for page in set(PAGES) - set(INTERNALS):
        assert internal.findall(page.read_text("utf-8")) == [], page


def test_the_performance_page_shows_the_results_on_record():
    assert report.PAGE.read_text("utf-8") == report.page_text(), "run python -m benchmarks.report"
    for patterns in (*report.AGAINST_PEERS.values(), report.OTHER_COSTS):
        assert [pattern for pattern in patterns if not report.chosen([pattern])] == []
