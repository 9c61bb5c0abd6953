import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsense.datasets.frames import LabelledFrames
from modsense.datasets.splits import split
from modsense.errors import DatasetError, UsageError


def dataset(labels, groups=None, snr_db=None):
    labels = np.asarray(labels)
    groups = np.arange(labels.size) if groups is None else np.asarray(groups)
    classes = tuple("ABCDEF"[: labels.max() + 1])
    return LabelledFrames(np.zeros((labels.size, 2, 4)), labels, classes, snr_db, groups, 0.4, "set")


def sides_of(data, **options):
    return list(vars(split(data, **options)).values())


@pytest.mark.parametrize("group_frames", [1, 5])
@pytest.mark.parametrize("shares", [(0.6, 0.2, 0.2), (0.8, 0, 0.2)])
def test_each_class_is_divided_at_each_snr(shares, group_frames):
    cells = np.repeat(np.arange(12), 50)
    data = dataset(cells // 4, np.arange(600) // group_frames, cells % 4 * 2.0)
    for rows, share in zip(sides_of(data, shares=shares), shares, strict=True):
        assert np.bincount(cells[rows], minlength=12).tolist() == [50 * share] * 12


def test_strata_too_small_to_divide_even_out_within_their_class():
    data = dataset(np.arange(80) // 40, snr_db=np.arange(80.0) // 2 % 20)
    assert [np.bincount(data.labels[rows]).tolist() for rows in sides_of(data)] == [[24, 24], [8, 8], [8, 8]]


def test_the_seed_alone_sets_the_split():
    data = dataset(np.arange(100) % 2, np.arange(100) // 2)
    assert split(data, seed=1).test.tolist() == split(data, seed=1).test.tolist() != split(data).test.tolist()


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(st.integers(1, 60), min_size=3, max_size=9), min_size=2, max_size=4), st.integers(0))
def test_recordings_of_any_sizes_stay_whole_and_every_class_reaches_every_side(sizes, seed):
    counts = np.concatenate(sizes)
    labels = np.repeat(np.arange(len(sizes)), [sum(each) for each in sizes])
    snr_db = np.repeat(np.random.default_rng(seed).uniform(0, 30, counts.size), counts)
    data = dataset(labels, np.repeat(np.arange(counts.size), counts), snr_db)
    sides = sides_of(data, seed=seed)
    assert sorted(np.concatenate(sides)) == list(range(len(data)))
    assert sum(len(set(data.groups[rows])) for rows in sides) == counts.size
    assert all(len(set(labels[rows])) == len(sizes) for rows in sides)


def test_a_class_with_too_few_recordings_is_named():
    with pytest.raises(DatasetError, match=r"set: B has too few recordings .*\(2\)"):
        split(dataset([0, 0, 0, 1, 1, 1], [0, 1, 2, 3, 3, 4]))


@pytest.mark.parametrize("shares", [(6, 2, 2), (1.2, -0.2, 0), (0.5, 0.5)])
def test_shares_must_make_a_whole(shares):
    with pytest.raises(UsageError, match="add up to 1"):
        split(dataset([0, 1] * 9), shares=shares)
