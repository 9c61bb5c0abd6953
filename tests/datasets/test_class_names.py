import pytest

from modsense.datasets.radioml import RML2018_CLASSES
from modsense.modulations import FAMILY_OF, MODULATIONS, canonical_name, family_of


@pytest.mark.parametrize(
    ("spelling", "name", "family"),
    [
        ("QAM16", "16QAM", "qam"),
        ("16-qam", "16QAM", "qam"),
        ("qam_1024", "1024QAM", "qam"),
        ("32qam_cross", "32QAM", "qam"),
        ("4PAM", "PAM4", "ask"),
        ("psk8", "8PSK", "psk"),
        ("π/4-DQPSK", "PI4DQPSK", "psk"),
        ("AM-DSB", "AM", "am"),
        ("AM-DSB-SC", "DSB-SC", "am"),
        ("AM-SSB", "SSB", "ssb"),
        ("wbfm", "WBFM", "fm"),
        ("Noise", "noise", None),
        ("my_Drone2", "my_Drone2", None),
    ],
)
def test_a_class_is_known_by_any_spelling(spelling, name, family):
    assert (canonical_name(spelling), family_of(spelling)) == (name, family)


def test_our_own_names_are_canonical():
    assert {canonical_name(name): family_of(name) for name in MODULATIONS} == FAMILY_OF


def test_the_classes_of_rml2018_stay_apart_and_have_families():
    assert len({canonical_name(name) for name in RML2018_CLASSES}) == 24
    assert all(map(family_of, RML2018_CLASSES))
