"""Saving pictures, and the page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import exactnn as xn

NAMES = ["$\\nonsense{$", "</script><img src=x onerror=window.ran=1>"]


def named_network():
    return xn.Network.from_layers(
        [([[1, 0], [0, 1]], [0, 0]), ([["1/3", 2]], [0])],
        input_names=NAMES,
        unit_names=[None, ["<b>$z^$</b>"]],
    )


@pytest.mark.parametrize(
    ("suffix", "start"), [(".png", b"\x89PNG"), (".SVG", b"<?xml"), (".pdf", b"%PDF")]
)
def test_each_format_is_written(ax, tmp_path, suffix, start):
    xn.plot.save(xn.plot.network(xn.puzzles.xor(), ax=ax), tmp_path / f"xor{suffix}")
    (file,) = tmp_path.iterdir()
    assert file.name == f"xor{suffix}" and file.read_bytes().startswith(start)


def test_a_failed_picture_leaves_the_old_file(ax, tmp_path, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.png").write_text("good")
    monkeypatch.setattr("pathlib.Path.write_bytes", fill_the_disk)
    with pytest.raises(xn.InputError, match="No space"):
        xn.plot.save(ax.add_subplot(), tmp_path / "a.png")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["good"]
    with pytest.raises(xn.InputError, match="must end in"):
        xn.plot.save(ax.add_subplot(), tmp_path / "a.bmp")


@pytest.mark.parametrize(
    "draw",
    [
        xn.plot.regions,
        xn.plot.graph,
        xn.plot.network,
        lambda net, ax: xn.plot.optimum(xn.minimize(net), ax=ax),
        lambda net, ax: xn.plot.level_set(xn.level_set(net, ">", 0), label=NAMES[0], ax=ax),
        lambda net, ax: xn.plot.separation([(1, 1)], [(0, 0)], names=NAMES, ax=ax),
        lambda net, ax: xn.plot.learning({NAMES[0]: xn.learn("01")}, ax=ax),
    ],
)
def test_names_are_never_typeset(ax, tmp_path, draw):
    xn.plot.save(draw(named_network(), ax=ax), tmp_path / "names.svg")  # Mathtext would raise.
    assert "nonsense" in (tmp_path / "names.svg").read_text("utf-8")


PROBE = """<script>
setTimeout(async () => {
  const graph = document.getElementById("plot"), seen = {};
  const fire = (Kind, name, [x, y], more) => {
    const { xaxis, yaxis } = graph._fullLayout;
    const at = { clientX: xaxis._offset + xaxis.d2p(x), clientY: yaxis._offset + yaxis.d2p(y) };
    const event = new Kind(name, { bubbles: true, cancelable: true, ...at, ...more });
    document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(event);
  };
  const hover = (at) => (fire(MouseEvent, "mousemove", at), tip.hidden ? null : tip.innerText);
  const width = () => graph.layout.xaxis.range[1] - graph.layout.xaxis.range[0];
  seen.before = POINTS.map(hover);
  const whole = width();
  for (let turn = 0; turn < 8; turn++) fire(WheelEvent, "wheel", POINTS[0], { deltaY: -100 });
  await new Promise((resume) => setTimeout(resume, 500));
  Object.assign(seen, {
    zoom: whole / width(),
    after: hover(POINTS[0]),
    labels: [...graph.querySelectorAll(".xtitle, .ytitle")].map((label) => label.textContent),
    images: graph.querySelectorAll("image").length,
    loaded: performance.getEntriesByType("resource").length,
    ran: "ran" in window,
  });
  document.body.textContent = JSON.stringify(seen);
}, 500);
</script>"""


def browse(ax, folder, points):
    """Open the page, hover on the points, zoom in on the first, and report what is seen."""
    pytest.importorskip("plotly")
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("chromium is not on PATH")
    page = folder / "page.html"
    xn.plot.save(ax, page)
    text = page.read_text("utf-8")
    assert not re.search(r"<(script|link)[^>]* (src|href)=", text)
    page.write_text(text + PROBE.replace("POINTS", json.dumps(points)), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={folder / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=90).stdout
    return json.loads(html.unescape(re.search(r"<body>(\{.*\})</body>", shown)[1]))


def test_hovering_shows_the_pattern_and_the_exact_map_also_after_zooming(ax, tmp_path):
    ax = xn.plot.regions(named_network(), [(-1, 1)] * 2, ax=ax)
    seen = browse(ax, tmp_path, [(0.1, 0.1), (0.5, -0.5), (-0.5, -0.5), (1.1, 0)])
    assert [text and text.splitlines()[1:] for text in seen["before"]] == [
        ["pattern 11", f"'<b>$z^$</b>' = 1/3*{NAMES[0]!r} + 2*{NAMES[1]!r}"],
        ["pattern 10", f"'<b>$z^$</b>' = 1/3*{NAMES[0]!r}"],
        ["pattern 00", "'<b>$z^$</b>' = 0"],
        None,
    ]
    assert seen["zoom"] > 1.5 and seen["after"] == seen["before"][0]
    assert seen["labels"] == [ax.get_xlabel(), ax.get_ylabel()] and "<img" in ax.get_ylabel()
    assert (seen["loaded"], seen["ran"]) == (0, False)


def test_any_other_picture_is_a_page_to_zoom_in(ax, tmp_path):
    seen = browse(xn.plot.network(named_network(), ax=ax), tmp_path, [(0.5, 0.5)])
    assert seen["zoom"] > 1.5 and (seen["images"], seen["ran"]) == (1, False)
