from ..game.rules import Rules
from .subject import Subject


def cure_for(subject: Subject, rules: Rules, budget: int) -> str | None:
    return None
