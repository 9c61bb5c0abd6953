"""`modsense networks` and the efficiency study."""

import json
from functools import partial

import pytest
import torch
from matplotlib.image import imread
from typer.testing import CliRunner

from modsense.cli.main import app
from modsense.errors import UsageError
from modsense.networks import NETWORKS
from modsense.workflows import efficiency
from modsense.workflows.efficiency import Study
from modsense.workflows.efficiency_probes import peak_bytes

CPU = torch.device("cpu")
small_study = partial(Study, lengths=(8, 16, 32), batches=(1, 4))


def run(*arguments):
    return CliRunner().invoke(app, ["networks", *arguments], catch_exceptions=False).stdout


def test_lists_every_network_within_80_columns():
    lines = run().splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines if line.strip()}
    assert set(NETWORKS) <= set(rows)
    assert rows["mobileamct-m"] == ["128", "575,800", "575,064", "8,531,904", "8,899,328"]
    assert max(map(len, lines)) <= 80


def test_published_figures_are_shown_only_where_they_apply():
    (size,) = json.loads(run("mamca", "--length", "256", "--json"))["networks"]
    assert size["parameters"] == 30_411 + 128 * 16 * 11
    assert size["published_parameters"] is None


def test_bench_gives_tables_and_a_plot(monkeypatch, tmp_path):
    monkeypatch.setattr(efficiency, "Study", partial(small_study, max_step_s=1e9))
    output = run("mamca", "dae", "--bench", "--batch", "2", "--plot", str(tmp_path / "study.png"))
    for title in ("Training step in ms", "Inference in ms", "frames/s", "Peak memory"):
        assert title in output
    assert output.count("dae") == 5
    assert imread(tmp_path / "study.png").std() > 0


def test_sweeps_skip_lengths_that_a_network_cannot_take():
    training, inference, throughput, memory = small_study(CPU, max_step_s=1e9).run(["petcgdnn"], print)
    assert list(training.values["petcgdnn"]) == list(inference.values["petcgdnn"]) == [16, 32]
    assert list(throughput.values["petcgdnn"]) == [1, 4]
    weights_mb = 4e-6 * (71_871 - 2 * (128 - 32))
    assert weights_mb < memory.values["petcgdnn"][1] < memory.values["petcgdnn"][4]


def test_sweeps_end_before_a_step_that_would_be_too_long():
    study = small_study(CPU, max_step_s=1e-12).run(["cvcnn"], print)
    assert [list(curves.values["cvcnn"]) for curves in study] == [[8], [8], [1], [1]]


def test_peak_memory_is_the_most_held_at_once():
    def step():
        first = torch.empty(1000, dtype=torch.uint8)
        torch.empty(300, dtype=torch.uint8)
        del first
        torch.empty(1200, dtype=torch.uint8)

    assert peak_bytes(step, CPU) == 1300


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mamba"], "the networks are mobileamct-s"),
        (["--length", "6"], "cldnn2: .*9 samples or more"),
        (["--bench", "--device", "tpu"], "the devices are .*cpu"),
        (["--bench", "--batch", "1"], "2 frames or more"),
        (["--bench", "--max-seconds", "0"], "above 0 seconds"),
        (["--bench", "--plot", "study.txt"], r"\.png, \.pdf or \.svg"),
    ],
)
def test_a_wrong_call_says_what_is_accepted(arguments, message):
    with pytest.raises(UsageError, match=message):
        run(*arguments)
