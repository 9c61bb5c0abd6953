"""The demo, --plot and --report, called as the program calls them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from modsense.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["modsense", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def capture(Air, tmp_path):
    air = Air(40_000)
    air.add(air.fsk(20_000, 25, 1), start=10_000, offset=0.2, power_db=15).iq.tofile(tmp_path / "a.cf32")
    return tmp_path / "a.cf32"


def write_metadata(name, info):
    info = {"core:datatype": "cf32_le", "core:version": "1.2.0"} | info
    Path(name).write_text(json.dumps({"global": info, "captures": [], "annotations": []}))


def test_the_demo_fits_80_columns_and_says_where_it_saved_everything(run):
    status, table, messages = run("demo")
    assert status == 0
    heading, _, *rows = table.splitlines()
    assert heading.split()[-1] == "Sent"
    assert max(map(len, table.splitlines())) <= 80
    assert "…" not in table
    assert {"FM", "OFDM", "GFSK", "OOK"} <= {row.split()[-1] for row in rows}
    saved = [Path(line.split(" as ")[1]) for line in messages.splitlines()]
    assert [path.suffix for path in saved if path.stat().st_size] == [".sigmf-meta", ".png", ".html"]
    picture = saved[1].read_bytes()
    assert run("demo", "--seed", "1")[0] == 0
    assert saved[1].read_bytes() != picture


@pytest.mark.parametrize("name", ["demo.sigmf-meta", "demo.sigmf-data", "demo.png", "demo.html"])
def test_the_demo_overwrites_only_its_own_files(run, name):
    Path(name).write_text("mine")
    status, _, messages = run("demo", "--out", ".")
    assert (status, Path(name).read_text()) == (2, "mine")
    assert "--out" in messages


@pytest.mark.usefixtures("capture")
def test_a_picture_and_a_report_are_saved_despite_a_failed_file(run):
    np.repeat(np.fromfile("a.cf32", "c8"), 2).tofile("two.sigmf-data")
    write_metadata("two.sigmf-meta", {"core:num_channels": 2})
    inputs = ("classify", "a.cf32", "two.sigmf-meta", "missing.cu8", "--json")
    status, lines, messages = run(*inputs, "--plot", "p.PNG", "--report", "r.html")
    assert (status, lines) == run(*inputs)[:2]
    assert status == 1
    assert "saved the picture as p.PNG" in messages
    assert imread("p.PNG").shape[:2] == (3 * 660, 1280)
    report = Path("r.html").read_text()
    assert all(name in report for name in ("a.cf32", "two.sigmf-meta, channel 1", "no such file"))


@pytest.mark.usefixtures("capture")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "a.cf32"], ".png or .svg"),
        (["--report", "a.cf32"], ".html"),
        (["--plot", "nowhere/p.png"], "no folder"),
        (["--plot", "folder.png"], "cannot be written"),
        (["--plot", "link.png"], "is an input"),
        (["--report", "hard.html"], "is an input"),
        (["odd.sigmf-meta", "--plot", "samples.svg"], "is an input"),
        ([*map(str, range(12)), "--plot", "p.png"], "use --report"),
    ],
)
def test_a_bad_destination_is_refused_before_any_work(run, arguments, message):
    samples = Path("a.cf32").read_bytes()
    Path("folder.png").mkdir()
    Path("link.png").symlink_to("a.cf32")
    Path("hard.html").hardlink_to("a.cf32")
    Path("samples.svg").write_bytes(samples)
    write_metadata("odd.sigmf-meta", {"core:dataset": "samples.svg"})
    status, table, messages = run("classify", "a.cf32", *arguments)
    assert (status, table) == (2, "")
    assert message in messages
    assert Path("a.cf32").read_bytes() == Path("samples.svg").read_bytes() == samples


def test_drawing_libraries_load_only_when_asked_for(capture):
    program = """if True:
        import sys, modsense
        from modsense.cli.main import app
        def loaded(*options):
            app(["classify", "a.cf32", "--csv", *options], standalone_mode=False)
            return {"jinja2", "matplotlib"} & set(sys.modules)
        modsense.plot, modsense.isolate
        assert loaded() == set()
        assert loaded("--report", "r.html") == {"jinja2"}
        assert loaded("--plot", "p.svg") == {"jinja2", "matplotlib"}
    """
    subprocess.run([sys.executable, "-c", program], cwd=capture.parent, check=True)
    assert "<svg" in (capture.parent / "p.svg").read_text()
