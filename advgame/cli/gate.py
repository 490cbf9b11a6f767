"""What --require says, and whether it passes."""

from collections.abc import Iterable
from typing import NamedTuple

from ..support.words import count
from .output import say


class Claim(NamedTuple):
    """What one search showed, for `--require`."""

    who: str
    budget: int | None
    lower_bound: int | None
    finished: bool
    tried_the_cheap: bool = True
    fault: str | None = None  # it fails for this, whatever its budget
    condition: str = ""  # on which its proof rests


def passes(claims: Iterable[Claim], required: int, by_proof: bool, unit: str = "point") -> bool:
    """Say whether nothing breaks below the required budget, and how well that is known."""
    claims = list(claims)
    broken = sorted((c.budget, c.who) for c in claims if c.budget is not None and c.budget < required)
    unproved = [c for c in claims if (c.lower_bound or 0) < required]
    finished = bool(claims) and all(c.finished for c in claims)
    faults = [c.fault for c in claims if c.fault]
    untried = any(not c.tried_the_cheap for c in unproved)
    if faults:
        verdict = f"fails: {faults[0]}"
    elif broken:
        verdict = f"fails: {broken[0][1]} with {count(broken[0][0], unit)}"
    elif not finished:
        verdict = "fails: a search failed or was cut short, so it shows nothing"
    elif not unproved:
        conditions = "".join(dict.fromkeys(c.condition for c in claims))
        verdict = f"passes by proof: no smaller budget can break it{conditions}"
    elif untried:
        verdict = "fails: the effort ran out before the cheap attacks were all tried; raise --effort"
    elif by_proof:
        proved = unproved[0].lower_bound
        verdict = (
            f"fails: no break was found, but {f'only {proved:,}' if proved else 'nothing'} is proved, "
            "and --proof was given"
        )
    else:
        verdict = "passes only because no cheaper break was found; that is not proved"
    say(f"--require {required} {verdict}")
    return finished and not (broken or faults or untried or (by_proof and unproved))
