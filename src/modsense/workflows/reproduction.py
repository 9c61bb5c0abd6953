"""Train and score every network of a paper's tables, and write the tables and their figures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from modsense.errors import UsageError
from modsense.networks.registry import find_architecture
from modsense.reports.comparison import Comparison, Entry, as_markdown, plot_comparison
from modsense.reports.figure_files import save_figure
from modsense.reports.scorecard import Scorecard
from modsense.reports.scorecard_plot import plot_scorecard
from modsense.training.evaluation import evaluate, load_subject
from modsense.training.fit import Notify, fit
from modsense.training.presets import find_preset
from modsense.training.runs import replace_file
from modsense.training.settings import Settings
from modsense.training.sources import Source
from modsense.workflows.efficiency import network_size
from modsense.workflows.papers import CONFUSION_SNRS_DB, OWN_NETWORKS, PAPERS, PaperTable

FORMAT_VERSION = 1
PAPERS_FRAME_SAMPLES = 128
RUNS, SCORECARD = "runs", "scorecard.json"


@dataclass(frozen=True)
class _Job:
    """One run. `length` is set only in the study of lengths."""

    network: str
    length: int | None
    seed: int

    @property
    def name(self) -> str:
        return f"{self.network}{f'-qam{self.length}' if self.length else ''}-seed{self.seed}"


def choose_tables(paper: str, names: Sequence[str], networks: Sequence[str]) -> dict[str, PaperTable]:
    """The named tables, or all. `networks` take the place of theirs, and then the default is one table."""
    if paper not in PAPERS:
        raise UsageError(f"the paper must be {' or '.join(PAPERS)}, got {paper!r}")
    tables = PAPERS[paper]
    if unknown := [name for name in names if name not in tables]:
        raise UsageError(f"{paper} has no table {unknown[0]!r}; its tables are {', '.join(tables)}")
    if not networks:
        return {name: tables[name] for name in names or tables}
    for network in networks:
        find_architecture(network)
    return {name: tables[name].of_networks(networks) for name in names or ["comparison"]}


def reproduce(
    paper: str, tables: dict[str, PaperTable], settings: Settings, out: Path, *, seeds: int, notify: Notify
) -> list[Comparison]:
    """`settings` serve every run, but its minutes are shared among them. Finished runs are kept."""
    settings.check()
    if out.exists() and not (out / RUNS).is_dir() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} already exists and holds something else; name a new folder")
    if settings.source.is_endless:
        raise UsageError("field has no end, and so no test frames; give --frames")
    # Seed by seed, so that a job which is stopped has whole tables' worth of runs.
    jobs = list(
        dict.fromkeys(job for seed in range(seeds) for table in tables.values() for job in _jobs(table, seed))
    )
    if settings.minutes:
        settings = settings.model_copy(update={"minutes": settings.minutes / len(jobs)})
    scorecards = {}
    for number, job in enumerate(jobs, start=1):
        notify(f"run {number} of {len(jobs)}: {job.name}")
        source, run = _source(settings.source, job), out / RUNS / job.name
        own = {"network": job.network, "seed": job.seed, "source": source}
        if fit(settings.model_copy(update=own), run, notify):
            scorecards[job] = _score(run, source, job)
    if not scorecards:  # another process of torchrun's writes the results
        return []
    comparisons = [_compare(name, table, scorecards, settings, seeds) for name, table in tables.items()]
    _save(out, comparisons)
    if own_scorecard := scorecards.get(_Job(OWN_NETWORKS[paper], None, 0)):
        save_figure(plot_scorecard(own_scorecard), out / "confusions.png")
    return comparisons


def _jobs(table: PaperTable, seed: int) -> list[_Job]:
    return [_Job(network, length, seed) for network in table.networks for length in table.lengths or [None]]


def _source(source: Source, job: _Job) -> Source:
    if job.length:
        return Source(location="qam", seed=source.seed, frame_samples=job.length, options=source.options)
    # Every network gets the same frames of a folder's recordings.
    return source.cut_for(PAPERS_FRAME_SAMPLES) if Path(source.location).is_dir() else source


def _score(run: Path, source: Source, job: _Job) -> Scorecard:
    path = run / SCORECARD
    if not path.exists():
        subject = replace(load_subject(str(run)), name=job.name)
        scorecard = evaluate(subject, source, "test", CONFUSION_SNRS_DB)
        replace_file(path, scorecard.model_dump_json().encode())
    return Scorecard.model_validate_json(path.read_bytes())


def _compare(
    name: str, table: PaperTable, scorecards: dict[_Job, Scorecard], settings: Settings, seeds: int
) -> Comparison:
    first = scorecards[_jobs(table, 0)[0]]
    published_data, published = table.published_beside(first.data)
    entries = []
    for job in _jobs(table, 0):
        cards = [scorecards[replace(job, seed=seed)] for seed in range(seeds)]
        size = network_size(job.network, num_classes=len(first.answers), length=cards[0].frame_samples)
        curves = [[(level.snr_db, level.accuracy) for level in card.per_snr] for card in cards]
        entry = Entry(
            network=job.network,
            length=size.length,
            parameters=size.parameters,
            macs=size.macs,
            seed_accuracies=[card.accuracy for card in cards],
            per_snr=np.mean(curves, axis=0).tolist(),
            published_accuracy=round(published[job.network] / 100, 4) if job.network in published else None,
        )
        entries.append(entry)
    return Comparison(
        name=name,
        title=table.title,
        data=first.data,
        origin=first.origin,
        method=f"Measured on {first.frames:,} test frames. {_method(settings)}",
        published_data=published_data,
        entries=entries,
    )


def _method(settings: Settings) -> str:
    preset = find_preset(settings.preset_name)
    budget = f"epochs: {settings.epochs:g}" if settings.epochs else "the preset's epochs"
    if settings.minutes:
        budget = f"{settings.minutes:.2g} minutes a run, which favours fast networks"
    augmentation = settings.augmentation or preset.augmentation
    return f"Preset: {settings.preset_name}; augmentation: {augmentation}; {budget}."


def _save(out: Path, comparisons: list[Comparison]) -> None:
    """Files of their own for each table, so that tables can be made one at a time."""
    for comparison in comparisons:
        record = {"format_version": FORMAT_VERSION} | comparison.model_dump()
        replace_file(out / f"{comparison.name}.json", json.dumps(record, indent=1).encode())
        replace_file(out / f"{comparison.name}.md", as_markdown(comparison).encode())
        save_figure(plot_comparison(comparison), out / f"{comparison.name}.png")
