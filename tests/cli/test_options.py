import pytest
import typer

from modsense.cli.options import parse_hertz


@pytest.mark.parametrize(
    "text", ["2400000", "2400000.0", "2.4e6", "2.4M", "2.4MHz", "2400k", "2.4 MS/s", ".0024G"]
)
def test_spellings_of_one_rate(text):
    assert parse_hertz(text) == 2_400_000


def test_a_prefix_adds_no_rounding_error():
    assert parse_hertz("8.2M") == 8_200_000 != 8.2 * 1e6


@pytest.mark.parametrize("text", ["", "nan", "inf", "2,4M", "2.4X", "M", "1e999"])
def test_other_text_is_refused(text):
    with pytest.raises(typer.BadParameter, match=r"2\.4M"):
        parse_hertz(text)
