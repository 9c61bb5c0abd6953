"""`modsense networks`: the architectures, their sizes and their speed."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def networks(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Without names: all, and for --bench the MAMCA paper's."),
    ] = None,
    length: Annotated[int | None, typer.Option(help="Count for frames of this many samples.")] = None,
    num_classes: Annotated[int, typer.Option("--classes", min=2, help="The number of classes.")] = 11,
    bench: Annotated[bool, typer.Option("--bench", help="Also measure speed and memory here.")] = False,
    plot_path: Annotated[Path, typer.Option("--plot", help="Where --bench draws.")] = Path("efficiency.png"),
    device: Annotated[
        str | None, typer.Option(help="For --bench: cpu, cuda, mps; default: the best.")
    ] = None,
    batch: Annotated[int, typer.Option(help="The batch with which --bench sweeps lengths.")] = 16,
    max_step_s: Annotated[
        float, typer.Option("--max-seconds", help="--bench leaves out steps expected to take longer.")
    ] = 2.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List the networks with their parameters and multiply-accumulates (MACs).

    Example: modsense networks mamca mobileamct-m --bench
    """
    from modsense.cli.terminal import notify, results_console
    from modsense.networks import NETWORKS
    from modsense.reports.figure_files import check_figure_path, save_figure
    from modsense.reports.network_tables import curves_table, size_table
    from modsense.workflows.efficiency import PAPER_NETWORKS, Study, choose_device, network_size

    study = Study(choose_device(device), batch=batch, max_step_s=max_step_s, num_classes=num_classes)
    if bench:
        check_figure_path(plot_path)

    sizes = [network_size(name, num_classes=num_classes, length=length) for name in names or NETWORKS]
    measured = study.run(names or PAPER_NETWORKS, notify) if bench else []
    if as_json:
        efficiency = {"machine": study.describe(), "efficiency": list(map(asdict, measured))} if bench else {}
        print(json.dumps({"networks": list(map(asdict, sizes))} | efficiency))
    else:
        console = results_console()
        console.print(size_table(sizes))
        for curves in measured:
            console.print("", curves_table(curves))
    if bench:
        from modsense.reports.efficiency_plot import plot_efficiency

        save_figure(plot_efficiency(measured, study.describe()), plot_path)
        notify(f"measured on {study.describe()}; drew {plot_path}")
