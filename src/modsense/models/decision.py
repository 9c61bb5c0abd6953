"""From probabilities to an answer, or to no answer."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from modsense.dsp.spectra import Reals
from modsense.models.card import Card
from modsense.modulations import NOISE
from modsense.signals import Candidate

SURE_OF_FAMILY = 0.7
SURE_OF_MODULATION = 0.65  # a toss-up between two orders often leans further than 55 to 45


@dataclass(frozen=True)
class Decision:
    """`family` and `modulation` are None when unsure; the likeliest are there either way."""

    family: str | None
    family_confidence: float | None
    modulation: str | None
    confidence: float | None
    candidates: tuple[Candidate, ...]
    likeliest_family: str | None


def decide(probabilities: Reals, card: Card) -> Decision:
    """Name the modulation if it is likely enough, and failing that the family."""
    ranked = [index for index in np.argsort(-probabilities) if card.labels[index] != NOISE]
    candidates = tuple(Candidate(card.labels[index], float(probabilities[index])) for index in ranked[:3])
    totals: Counter[str | None] = Counter()
    for index in ranked:
        totals[card.families[index]] += probabilities[index]
    family, total = totals.most_common(1)[0]
    best, is_family_sure = candidates[0], total >= SURE_OF_FAMILY
    is_sure = is_family_sure and best.confidence >= SURE_OF_MODULATION and card.families[ranked[0]] == family
    has_family = is_family_sure and family is not None
    return Decision(
        family=family if has_family else None,
        family_confidence=min(1.0, float(total)) if has_family else None,
        modulation=best.modulation if is_sure else None,
        confidence=best.confidence if is_sure else None,
        candidates=candidates,
        likeliest_family=family,
    )
