import csv
import io
import json
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import sigmf
import soundfile
from distributed import Client
from scipy.io import savemat

COMMAND = [sys.executable, "-c", "from modsense.cli.main import main; main()", "classify"]
BURST_STARTS = (20_000, 100_000, 180_000)
BURST_SAMPLES = 20_000


def make_bursts(offset=0.2):
    """(time, 2) 8-bit counts: three bursts of phase-continuous 2FSK in noise."""
    rng = np.random.default_rng(0)
    iq = rng.normal(0, 3, (250_000, 2)) @ [1, 1j]
    for start in BURST_STARTS:
        cycles = offset + 0.02 * np.repeat(rng.choice([-1, 1], BURST_SAMPLES // 25), 25)
        iq[start : start + BURST_SAMPLES] += 40 * np.exp(2j * np.pi * np.cumsum(cycles))
    return np.stack([iq.real, iq.imag], axis=1).round().astype(np.int16)


def run(*arguments, cwd=None):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", cwd=cwd, timeout=120)
    assert "Traceback" not in done.stderr
    return done


def results_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def capture(tmp_path):
    path = tmp_path / "g001_433.92M_1000k.cs8"
    make_bursts().astype(np.int8).tofile(path)
    return path


def write_sigmf(stem, counts, info=(), captures=()):
    counts.astype(np.int8).tofile(f"{stem}.sigmf-data")
    info = {"core:datatype": "ci8", "core:version": "1.2.0", "core:sample_rate": 1e6, **dict(info)}
    path = stem.with_suffix(".sigmf-meta")
    path.write_text(json.dumps({"global": info, "captures": list(captures), "annotations": []}))
    return path


def test_the_same_samples_give_the_same_signals_in_every_container(tmp_path):
    counts = make_bursts()
    iq = (counts @ [1, 1j] / 128).astype(np.complex64)
    (counts + 128).astype(np.uint8).tofile(tmp_path / "a.cu8")
    (counts << 8).tofile(tmp_path / "b.C16")
    iq.tofile(tmp_path / "c.cfile")
    with tarfile.open(tmp_path / "d.coco", "w:bz2") as archive:
        archive.add(tmp_path / "c.cfile", "samples")
    soundfile.write(tmp_path / "e.wav", counts << 8, 44_100, format="RF64")
    np.save(tmp_path / "f.npy", iq)
    savemat(tmp_path / "g.mat", {"rx": iq})
    sigmf.fromarray(iq).tofile(tmp_path / "h.sigmf")
    write_sigmf(tmp_path / "i", counts)
    first, *others = results_of(run(tmp_path, "--json", "--rate", "1M"))
    assert [result["signals"] for result in others] == [first["signals"]] * 8
    assert [signal["start_sample"] for signal in first["signals"]] == pytest.approx(BURST_STARTS, abs=500)
    for signal in first["signals"]:
        assert (signal["family"], signal["offset_hz"]) == ("fsk", pytest.approx(200e3, abs=5e3))


def test_the_table_is_plain_narrow_and_gathered(capture):
    gathered, each = (run(capture.name, *extra, cwd=capture.parent).stdout for extra in ([], ["--all"]))
    assert "Rate 1 MS/s from the name; centre 433.92 MHz from the name" in gathered
    assert [text.count(" 434.1") for text in (gathered, each)] == [1, 3]
    assert "\x1b" not in gathered
    assert max(map(len, gathered.splitlines())) <= 80


def test_channels_and_retunes_keep_their_own_frequencies(tmp_path):
    captures = [{"core:sample_start": at, "core:frequency": hz} for at, hz in ((0, 100e6), (160_000, 200e6))]
    counts = np.hstack([make_bursts(0.2), make_bursts(-0.3)])
    path = write_sigmf(tmp_path / "x", counts, {"core:num_channels": 2}, captures)
    rows = list(csv.DictReader(io.StringIO(run(path, "--csv").stdout)))
    found = [(row["channel"], round(float(row["frequency_hz"]) / 1e6, 1)) for row in rows]
    assert found == [("0", 100.2), ("0", 100.2), ("0", 200.2), ("1", 99.7), ("1", 99.7), ("1", 199.7)]


def test_odd_samples_give_the_right_result(tmp_path):
    floats = (make_bursts() / 128).astype(np.float32)
    floats[[5, 25_000]] = [[np.nan, 0], [np.inf, -np.inf]]
    floats.tofile(tmp_path / "a_holes.cf32")
    floats[:3].tofile(tmp_path / "b_few.cf32")
    np.zeros(200_000, np.float32).tofile(tmp_path / "c_zeros.cf32")
    done = run(tmp_path, "--json")
    assert [len(result["signals"]) for result in results_of(done)] == [3, 0, 0]
    assert done.stderr.splitlines() == [
        f"modsense: {tmp_path / 'a_holes.cf32'}: NaN or infinite samples were read as zero"
    ]
    assert done.returncode == 0


def test_a_bad_file_gives_one_line_and_never_stops_the_rest(capture):
    (capture.parent / "empty.cu8").touch()
    done = run("gone.cu8", "empty.cu8", capture.name, "--json", cwd=capture.parent)
    assert done.stderr.splitlines() == ["modsense: gone.cu8: no such file", "modsense: empty.cu8: is empty"]
    assert ["error" in result for result in results_of(done)] == [True, True, False]
    assert done.returncode == 1


@pytest.mark.parametrize(
    "options", ["--rate 0", "--rate fast", "--format int16", "--json --csv", "--scheduler ftp://127.0.0.1"]
)
def test_a_wrong_call_has_status_2(options):
    done = run("x.cu8", *options.split())
    assert (done.returncode, done.stdout) == (2, "")


def test_annotating_changes_no_result_and_remembers_the_options(capture):
    path = capture.rename(capture.with_name("x.bin"))
    (first,) = results_of(run(path.parent, "--json", "--annotate", "--format", "cs8", "--rate", "1M"))
    (second,) = results_of(run(path.parent, "--json", "--annotate"))
    assert second == first | {"sample_rate_from": "metadata"}
    annotated = sigmf.fromfile(path.with_suffix(".sigmf-meta"))
    annotated.validate()
    starts = [annotation["core:sample_start"] for annotation in annotated.get_annotations()]
    assert starts == [signal["start_sample"] for signal in first["signals"]]


def test_a_raw_file_needs_no_heavy_library(capture):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], capture]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "onnxruntime" in loaded
    assert loaded.isdisjoint({"sigmf", "soundfile", "zmq", "dask", "scipy.signal", "torch"})


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A folder with one bad file among good ones, and what classifying it in one process prints."""
    folder = tmp_path_factory.mktemp("archive")
    for number in range(16):
        make_bursts(number / 20 - 0.4).astype(np.int8).tofile(folder / f"{number:02}.cs8")
    (folder / "07.wav").write_text("not a recording")
    done = run(".", "--json", cwd=folder)
    assert len(results_of(done)) == 17
    return folder, done.stdout


def test_local_processes_give_the_same_output(archive):
    folder, expected = archive
    done = run(".", "--json", "--jobs", "2", cwd=folder)
    assert (done.stdout, done.returncode) == (expected, 1)


def test_jobs_share_one_long_file_and_give_the_same_output(tmp_path):
    samples = np.random.default_rng(1).normal(0, 3, (19_000_000, 2)).astype(np.float32)
    for start in (0, 3_550_000, 18_000_000):
        samples[start : start + 250_000] = make_bursts()
    samples[500_000] = np.nan  # in the first stretch, which goes to a worker
    samples.tofile(tmp_path / "long.cf32")
    alone, shared = (run("long.cf32", "--json", "--jobs", jobs, cwd=tmp_path) for jobs in "12")
    assert len(results_of(alone)[0]["signals"]) == 9
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)
    assert "NaN" in shared.stderr


@pytest.fixture
def start_dask(tmp_path):
    processes = []

    def start(*arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_output_when_a_worker_is_killed(archive, start_dask, tmp_path):
    folder, expected = archive
    start_dask("scheduler", "--port", "0")
    workers = {name: start_dask("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"}
    with Client(scheduler_file=str(tmp_path / "scheduler.json"), set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        command = [*COMMAND, ".", "--json", "--scheduler", client.scheduler.address]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as batch:
            while not (busy := [address for address, tasks in client.processing().items() if tasks]):
                assert batch.poll() is None
            workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
            assert batch.communicate(timeout=120)[0] == expected
        assert len(client.nthreads()) == 1
