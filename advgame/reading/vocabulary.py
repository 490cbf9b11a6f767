"""Names that mark a row as something other than data, in the main European languages."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..support.arrays import Bools

_GAP = r"[\s[:punct:]–—’\x{a0}]"
_ACCENTED = {"a": "aáàâä", "e": "eéèê", "i": "ií", "o": "oóôö", "u": "uúü", "z": "zż"}


class Terms:
    """Terms between commas. Case, spaces, punctuation and the common accents do not matter."""

    def __init__(self, terms: str) -> None:
        words = (re.sub(r"\s", "", term) for term in terms.split(","))
        spelt = (f"{_GAP}*".join(f"[{_ACCENTED.get(letter, letter)}]" for letter in word) for word in words)
        self._pattern = f"(?:{'|'.join(spelt)})"

    def equal(self, names: pd.Series | list[str]) -> Bools:
        """The names that are one of the terms."""
        return _search(names, f"^{_GAP}*{self._pattern}{_GAP}*$")

    def inside(self, names: pd.Series | list[str]) -> Bools:
        """The names that hold one of the terms, as whole words."""
        return _search(names, f"(?:^|{_GAP}){self._pattern}(?:$|{_GAP})")


def _search(names: pd.Series | list[str], pattern: str) -> Bools:
    found = pc.match_substring_regex(pa.array(names, pa.large_string()), pattern, ignore_case=True)
    return np.asarray(found, dtype=bool)


_VOTE_TOTALS = """total votes, total ballots, total valid, total cast, vote total, votes total, votes cast,
    ballots cast, times cast, cards cast, valid votes, valid ballots, formal votes, continuing ballots, gultige stimmen,
    abgegebene stimmen, stimmen gesamt, stimmen insgesamt, suffrages exprimes, votes exprimes, total des voix,
    votos validos, votos emitidos, total votos, total de votos, votos a candidaturas, voti validi, totale voti,
    geldige stemmen, totaal stemmen, uitgebrachte stemmen, głosy wazne, głosow waznych, giltiga roster"""
VOTE_TOTALS = Terms(_VOTE_TOTALS)  # no contestant can have more
NEVER_CONTESTANTS = Terms(
    f"""{_VOTE_TOTALS}, under votes, under vote, over votes, over vote, registered voters, eligible voters,
    registered electors, eligible electors, enrolled voters, voter turnout, spoilt ballots, spoiled ballots,
    spoilt votes, spoiled votes, spoilt papers, rejected ballots, rejected votes, invalid ballots, invalid votes,
    void ballots, blank ballots, blank votes, informal votes, exhausted ballots, inactive ballots,
    ungultige stimmen, wahlberechtigte, stimmberechtigte, wahlbeteiligung, votes blancs, votes nuls, bulletins blancs,
    bulletins nuls, blancs et nuls, electeurs inscrits, votos nulos, votos en blanco, votos em branco, censo electoral,
    schede bianche, schede nulle, aventi diritto, ongeldige stemmen, blanco stemmen, kiesgerechtigden, głosy niewazne,
    liczba wyborcow, uprawnionych, ogiltiga roster, rostberattigade"""
)
# A name that holds one of these speaks of the poll, and seldom of a contestant.
OF_THE_POLL = Terms("ballots, electors, electorate, bulletins, electeurs, electores, eleitores, elettori, wyborcow")
_PLAINLY_TOTAL = """total, totals, subtotal, subtotals, totale, totali, totaux, totaal, totalt, totales, totais,
    gesamt, insgesamt, summe, zwischensumme, gesamtsumme, gesamtergebnis, razem, ogołem, celkem, yhteensa, итого,
    всего"""
PLAINLY_TOTAL = Terms(_PLAINLY_TOTAL)  # seldom part of a place's real name, as "all" is of All Saints
TOTALS = Terms(
    f"""{_PLAINLY_TOTAL}, grand total, total general, sum, all, overall, turnout, zusammen, somme, ensemble, exprimes,
    votants, suma, soma, somma, summa, i alt"""
)
MAYBE_CONTESTANTS = Terms(
    """blank, blanks, invalid, spoilt, spoiled, rejected, void, informal, exhausted, abstentions, abstention,
    electorate, registered, voters, majority, margin, average, mean, ungultig, ungultige, gultig, gultige, wahler,
    enthaltungen, blanc, blancs, nuls, inscrits, blanco, blancos, en blanco, nulos, brancos, bianche, nulle, ongeldig,
    opkomst, censo, abstencion, abstenciones, abstencoes, inscritos, votantes, votanti, iscritti, astenuti, enrolment,
    frekwencja"""
)
STATISTICS = Terms(
    f"""{_PLAINLY_TOTAL}, grand total, sum, mean, means, average, averages, avg, median, std, stdev, std dev,
    std deviation, standard deviation, standard error, std error, variance, minimum, maximum, mittelwert, durchschnitt,
    standardabweichung, moyenne, mediane, ecart type, somme, promedio, mediana, desviacion estandar, gemiddelde"""
)
MAYBE_STATISTICS = Terms("sd, se, sem, var, cv, min, max, n, count, range, mode, media, all")  # SD is also a state

# Headings of columns.
CONTESTS = Terms("office, race, contest, election, question, proposition, wahl, scrutin, eleccion, cargo")
DISTRICTS = Terms(
    """office, race, contest, election, district, constituency, ward, seat, riding, division, category, wahlkreis,
    circonscription, distrito, collegio"""
)
TRAITS = Terms(
    """party, affiliation, list, incumbent, winner, elected, gender, sex, artist, band, author, label, genre, brand,
    publisher, team, continent, partei, liste, parti, partido, partito, partij"""
)  # of an item, so they tell neither places nor contests apart
