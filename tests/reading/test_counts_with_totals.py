"""Election and chart files that hold totals, namesakes or two spellings of one name."""

import re
import shlex

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advgame.players.registry import Registry
from advgame.tournament.runner import plan
from helpers import write

VOTES = ["--item", "name", "--count", "votes"]


def tallies(ran):
    assert ran.status == 0, ran.err
    return {row["item"]: row["count"] for row in ran.json["margins"]}


def margins(ran):
    assert ran.status == 0, ran.err
    return {row["contest"]: row["margin"] for row in ran.json["margins"]}


def advice(ran):
    """The flags that the warnings suggest."""
    return [word for flags in re.findall(r"(?m)warning: .* give (--.*)$", ran.err) for word in shlex.split(flags)]


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.lists(st.integers(2, 3), min_size=2, max_size=3), st.integers(2, 4), st.data())
def test_totals_in_any_group_are_left_out(seed, precincts, candidates, data):
    rng, rows, truth = np.random.default_rng(seed), [], np.zeros(candidates, int)
    of_places = data.draw(st.booleans())
    for county, number in enumerate(precincts):
        votes = rng.integers(100, 100_000, (number, candidates))
        truth += votes.sum(axis=0)
        for precinct, own in enumerate(votes):
            rows += [(county, precinct, f"c{i}", n) for i, n in enumerate(own)]
            if not of_places and (precinct == 0 or data.draw(st.booleans())):
                rows.append((county, precinct, "Zusammen", own.sum()))
        if of_places and (county == 0 or data.draw(st.booleans())):
            rows += [(county, "Zusammen", f"c{i}", n) for i, n in enumerate(votes.sum(axis=0))]
    write("t.csv", "county,precinct,name,votes\n" + "".join(f"k{a},p{b},{c},{d}\n" for a, b, c, d in rows))
    data = {"file": "t.csv", "item": "name", "count": "votes", "clusters": 1}
    assert plan({"data": data}, Registry()).settings[0].source.origin.counts.tolist() == truth.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        "1,Oak,120 1,Elm,95 1,Fir,30 1,Sum of all,245 2,Oak,40 2,Elm,90 2,Fir,11",
        "1,Oak,70 1,Elm,45 1,Fir,9 1,All three,124 2,Oak,50 2,Elm,50 2,Fir,21 2,All three,121 "
        "3,Oak,40 3,Elm,90 3,Fir,11",
        "x,Oak,120 x,Elm,95 x,Fir,30 x,Together,245 x,Oak,40 x,Elm,90 x,Fir,11",
    ],
)
def test_following_the_advice_gives_the_right_counts(cli, rows):
    write("t.csv", "precinct,name,votes\n" + re.sub(r" (?=\w,)", "\n", rows))
    first = cli("margins", "t.csv", *VOTES, "--json")
    flags = [word for word in advice(first) if "ROWS" not in word]
    flags = flags[:-1] if flags[-1:] == ["--drop-rows"] else flags
    assert tallies(cli("margins", "t.csv", *VOTES, *flags, "--json")) == {"Oak": 160, "Elm": 185, "Fir": 41}


@pytest.mark.parametrize("places", ["1 1 2 2 Sum Total 3 3", "- - - - - - - -"])
def test_totals_that_no_column_marks_get_a_warning(cli, places):
    rows = ["Oak,410", "Elm,150", "Oak,205", "Elm,170", "Oak,615", "Elm,320", "Oak,60", "Elm,480"]
    write("t.csv", "precinct,name,votes\n" + "".join(f"{a},{b}\n" for a, b in zip(places.split(), rows)))
    flags = advice(cli("margins", "t.csv", *VOTES, "--json"))[:2]
    assert tallies(cli("margins", "t.csv", *VOTES, *flags, "--json")) == {"Oak": 675, "Elm": 800}


@pytest.mark.parametrize(
    ("first", "second"),
    [("07", "7"), ("WEST", "West"), ("St. Ann", "St Ann"), ("Zo\u00eb", "Zoe\u0308"), ("W 01", "w 1")],
)
def test_two_spellings_are_one_contest_and_one_item(cli, first, second):
    write("t.csv", f"ward,name,votes\n{first},Oak,90\n{second},Elm,70\nEast,Oak,10\nEast,Elm,51\n")
    ran = cli("margins", "t.csv", *VOTES, "--by", "ward", "--json")
    assert margins(ran) == {first: 10, "East": 21} and "--exact-labels" in ran.err
    assert tallies(cli("margins", "t.csv", *VOTES, "--where", f"ward={second}", "--json")) == {"Oak": 90, "Elm": 70}
    assert len(margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--exact-labels", "--json"))) == 3
    assert tallies(cli("margins", "t.csv", "--item", "ward", "--count", "votes", "--json")) == {first: 160, "East": 61}


def test_wards_that_only_look_alike_stay_apart(cli):
    wards = ["1.1", "1.10", "11", "1.01"]
    write(
        "t.csv", "ward,name,votes\n" + "".join(f"{w},Oak,{97 + 7 * i}\n{w},Elm,{3 + i}\n" for i, w in enumerate(wards))
    )
    assert sorted(margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--json"))) == sorted(wards)
    assert tallies(cli("margins", "t.csv", *VOTES, "--where", "ward=1.1", "--json")) == {"Oak": 97, "Elm": 3}


@pytest.mark.parametrize("total", ["Both,,221", "Both,Any,221", "Both,Oak,100\nBoth,Elm,121"])
def test_a_total_of_the_contests_is_no_contest(cli, total):
    write("t.csv", f"ward,name,votes\nWest,Oak,90\nWest,Elm,70\nEast,Oak,10\nEast,Elm,51\n{total}\n")
    assert margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--json")) == {"West": 10, "East": 21}


def test_namesakes_are_named_and_can_be_told_apart(cli):
    write("t.csv", "rank,song,band,plays\n1,Rain,A,90\n2,Sun,B,80\n3,Go,C,50\n4,Go,D,45\n5,Fog,E,9\n")
    ran = cli("margins", "t.csv", "--item", "song", "--count", "plays", "--json")
    assert "'Go'" in ran.err and advice(ran) == ["--item", "song,band"]
    assert list(tallies(cli("margins", "t.csv", *advice(ran), "--count", "plays", "--json")).values()) == [
        90,
        80,
        50,
        45,
        9,
    ]
    write("u.csv", '"song,band",song,band,plays\nx,a,b,5\ny,a,b,3\n')
    assert tallies(cli("margins", "u.csv", "--item", "song,band", "--count", "plays", "--json")) == {"x": 5, "y": 3}


def read(name, **keys):
    source = plan({"data": {"file": name, **keys}}, Registry()).settings[0].source
    return source.origin, " ".join(source.notes)


def test_rows_of_statistics_with_no_name_are_left_out():
    X = np.random.default_rng(0).normal(5, 2, (40, 2)).round(3)
    np.savetxt("t.csv", [*X, X.mean(axis=0), X.std(axis=0, ddof=1)], "%.3f", ",", header="x,y", comments="")
    board, notes = read("t.csv", clusters=2)
    assert board.total == 40 and "mean and standard deviation" in notes


def test_rs_write_table_with_a_comma_in_a_label():
    rows = "".join(f'"{i + 1}" {i % 2 * 9 + i / 10} {i}.5 "{["big, old", "new"][i % 2]}"\n' for i in range(8))
    board, _ = read(str(write("t.txt", f'"x" "y" "kind"\n{rows}')), label="kind")
    assert (list(board.names), board.points.shape) == (["big, old", "new"], (8, 2))


def test_formulas_that_were_never_calculated_are_named(cli):
    book = openpyxl.Workbook()
    for row in [("name", "early", "votes"), ("Oak", 5, "=B2*2"), ("Elm", 3, "=B3*2")]:
        book.active.append(row)
    book.save("t.xlsx")
    assert "'votes' were never calculated" in cli("margins", "t.xlsx", "--item", "name", "--count", "early").err
    assert cli("margins", "t.xlsx", *VOTES).refused("never calculated")


def test_text_alone_has_no_mean_row(cli):
    write("t.csv", "text\n" + "".join(f"{'cats purr' if i % 2 else 'dogs bark'} w{i}\n" for i in range(30)))
    spec = "sklearn.feature_extraction.text:TfidfVectorizer | sklearn.cluster:KMeans n_clusters=2"
    ran = cli("audit", "t.csv", "--clusterer", spec, "--effort", 20, "--no-profile")
    assert ran.status == 0 and "may be the" not in ran.err and "cats" in ran.out
