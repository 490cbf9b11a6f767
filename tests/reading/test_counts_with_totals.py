"""Election and chart files that hold totals, namesakes or two spellings of one name."""

import re
import shlex

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advgame import InputError
from advgame.margin.contests import margins_of_file
from advgame.players.registry import Registry
from advgame.scenario.schema import Data
from advgame.tournament.runner import tournament_of
from helpers import write

WARDS = "ward,name,votes"
VOTES = ["--item", "name", "--count", "votes"]


def tallies(ran):
    assert ran.status == 0, ran.err
    return {row["item"]: row["count"] for row in ran.json["margins"]}


def margins(ran):
    assert ran.status == 0, ran.err
    return {row["contest"]: row["margin"] for row in ran.json["margins"]}


def flag(ran, reading):
    """The flag that a refusal gives for this reading."""
    assert ran.status == 2, ran.err
    return shlex.split(re.search(f"to {reading}, give (--[^;]*)", ran.err)[1])


def votes(rows, header="name,votes"):
    return write("t.csv", f"{header}\n" + rows.replace("; ", "\n") + "\n")


def drawn_file(rng, total):
    """Contests of a few precincts each, as rows; and each contest's true counts. Small counts often add up."""
    rows, truth, tallest, shared = [], {}, rng.choice([8, 60, 5000]), rng.random() < 0.5
    of_places = rng.random() < 0.3
    for contest in range(rng.integers(1, 25)):
        names = [f"c{i}" if shared else f"c{contest}-{i}" for i in range(rng.integers(2, 6))]
        counts = rng.integers(1, tallest, (rng.integers(1 + of_places, 4), len(names)))
        truth[f"k{contest}"] = dict(zip(names, counts.sum(axis=0).tolist()))
        for precinct, own in enumerate(counts):
            rows += [(f"k{contest}", f"p{precinct}", *pair) for pair in zip(names, own)]
            if total and not of_places:
                spoilt = rng.integers(own.sum() // 40 + 1) if total == "Total" else 0
                rows.append((f"k{contest}", f"p{precinct}", total, own.sum() + spoilt))
        if total and of_places:
            rows += [(f"k{contest}", total, *pair) for pair in truth[f"k{contest}"].items()]
    return rows, truth


@pytest.mark.parametrize("total", [None, "Total", "Total votes", "Összesen"])
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_no_file_gives_a_wrong_winner_and_none_without_totals_loses_a_row(total, seed):
    rows, truth = drawn_file(np.random.default_rng(seed), total)
    votes("; ".join(",".join(map(str, row)) for row in rows), "ward,precinct,name,votes")
    try:
        table = margins_of_file(Data(file="t.csv", item="name", count="votes"), "ward", 1, {}, None).table
    except InputError as error:
        assert total in (None, "Összesen") and "--keep-rows" in str(error)
        return
    for contest in table.itertuples():
        counts = truth[contest.contest]
        assert counts[contest.leaves] == max(counts.values())
        assert total == "Összesen" or contest.votes == sum(counts.values())
    assert len(table) == len(truth)


def test_a_winner_that_equals_the_rest_is_not_dropped(cli):
    votes("Oak,45; Fir,12; Yew,23; Elm,80")
    ran = cli("margins", "t.csv", *VOTES)
    assert ran.refused("'Elm'", "row 5")
    assert tallies(cli("margins", "t.csv", *VOTES, *flag(ran, "count it"), "--json"))["Elm"] == 80
    assert "Elm" not in tallies(cli("margins", "t.csv", *VOTES, *flag(ran, "leave it out"), "--json"))
    assert cli("break", "t.csv", *VOTES, "--clusters", 1).refused("'Elm'")


def test_a_contestant_elsewhere_is_kept_with_no_note(cli):
    votes("1,Oak,90; 1,Fir,8; 1,Elm,40; 2,Oak,70; 2,Fir,4; 2,Elm,74; 3,Oak,20; 3,Fir,3; 3,Elm,90", WARDS)
    ran = cli("margins", "t.csv", *VOTES, "--by", "ward", "--json")
    assert margins(ran) == {"2": 2, "1": 25, "3": 35} and ran.err == ""


@pytest.mark.parametrize("name", ["Under Votes:", "UNDERVOTES", "Total votes cast", "Ungültige Stimmen", "votes-nuls"])
def test_some_phrases_are_never_a_contestant(cli, name):
    votes(f"Oak,90; {name},400; Elm,70")
    assert tallies(cli("margins", "t.csv", *VOTES, "--json")) == {"Oak": 90, "Elm": 70}


@pytest.mark.parametrize("name", ["Total Eclipse", "Thunder Votes", "Sum 41", "All Saints"])
def test_a_word_counts_only_as_the_whole_name(cli, name):
    votes(f"Oak,90; Elm,70; {name},163")
    assert tallies(cli("margins", "t.csv", *VOTES, "--json"))[name] == 163


def test_a_subtotal_that_no_column_groups_is_refused_and_a_tie_is_not(cli):
    votes("Oak,60; Elm,30; North total,90; Fir,20; Yew,5; South total,25")
    assert cli("margins", "t.csv", *VOTES).refused("'North total'")
    votes("Oak,90; Total Eclipse,90; Fir,7")
    assert tallies(cli("margins", "t.csv", *VOTES, "--json"))["Total Eclipse"] == 90


def test_a_single_word_is_refused_only_if_it_matters(cli):
    votes("Oak,90; Elm,70; Blank,3")
    assert tallies(cli("margins", "t.csv", *VOTES, "--json"))["Blank"] == 3
    votes("; ".join(f"{ward},Oak,90; {ward},Elm,{60 + ward}; {ward},Blank,89" for ward in range(12)), WARDS)
    ran = cli("margins", "t.csv", *VOTES, "--by", "ward")
    assert flag(ran, "count it") == ["--include", "Blank"]
    assert set(margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--include", "Blank", "--json")).values()) == {1}


def test_a_firm_called_total_is_a_contestant(cli):
    votes("N,Shell,90; N,Total,40; N,BP,30; S,Shell,50; S,Total,21; S,BP,60; W,Shell,9; W,Total,70; W,BP,20", WARDS)
    assert margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--json")) == {"S": 5, "N": 25, "W": 25}


def test_a_place_that_has_only_its_total_keeps_it(cli):
    rows = "A,1,Oak,50; A,1,Elm,20; A,2,Oak,30; A,2,Elm,45; A,Total,Oak,80; A,Total,Elm,65"
    votes(f"{rows}; B,Total,Oak,10; B,Total,Elm,400", "county,precinct,name,votes")
    ran = cli("margins", "t.csv", *VOTES)
    assert tallies(cli("margins", "t.csv", *VOTES, *flag(ran, "count it"), "--json")) == {"Oak": 90, "Elm": 465}


@pytest.mark.parametrize(("rows", "row"), [("Oak,; Elm,30; Fir,20", 2), ("Oak,50; Elm,30; Fir,20; Yew,", 5)])
def test_an_item_with_no_count_is_refused(cli, rows, row):
    votes(rows)
    assert cli("margins", "t.csv", *VOTES).refused(f"row {row}", "no count", f"--drop-rows {row}")


def test_an_empty_count_is_zero_beside_others_and_a_title_is_no_item(cli):
    votes("1,Oak,50; 1,Elm,; ,Postal votes:,; 2,Oak,9; 2,Elm,30; Source: the clerk,,", WARDS)
    assert tallies(cli("margins", "t.csv", *VOTES, "--json")) == {"Oak": 59, "Elm": 30}


def test_all_masked_counts_are_named_with_one_flag(cli):
    votes("1,Oak,50; 1,Elm,20; 2,Oak,***; 2,Elm,***; 3,Oak,8; 3,Elm,9; 4,Oak,<5; 4,Elm,<5", WARDS)
    assert cli("margins", "t.csv", *VOTES).refused("'***'", "'<5'", "--drop-rows 4-5,8-9")


def test_a_repeated_row_is_refused_if_it_matters(cli):
    votes("1,Oak,50; 1,Elm,40; 2,Oak,9; 2,Elm,12; 2,Elm,12", WARDS)
    ran = cli("margins", "t.csv", *VOTES)
    assert tallies(cli("margins", "t.csv", *VOTES, *flag(ran, "leave it out"), "--json")) == {"Oak": 59, "Elm": 52}
    assert tallies(cli("margins", "t.csv", *VOTES, *flag(ran, "count both"), "--json")) == {"Elm": 64, "Oak": 59}


@pytest.mark.parametrize("heading", ["party", "colour"])
def test_a_trait_of_the_items_splits_no_contest(cli, heading):
    votes("Oak,x,50; Elm,y,41; Fir,x,30; Yew,y,7", f"name,{heading},votes")
    assert len(tallies(cli("margins", "t.csv", *VOTES, "--json"))) == 4


def test_a_log_of_amounts_is_added_up_at_once(cli):
    rng = np.random.default_rng(0)
    sales = [(rng.integers(60), rng.choice(["tea", "jam", "rye"]), rng.integers(1, 30)) for _ in range(90)]
    votes("; ".join(f"d{day},{name},{n}" for day, name, n in sales), "day,name,votes")
    assert sum(tallies(cli("margins", "t.csv", *VOTES, "--json")).values()) == sum(n for *_, n in sales)


def test_tied_contests_are_all_named_and_equal_notes_are_one(cli):
    empty = "; ".join(f"e{i},Oak,0; e{i},Elm,0" for i in range(30))
    votes(f"N,Oak,9; N,Elm,5; S,Oak,20; S,Elm,24; W,Oak,70; W,Elm,1; {empty}", WARDS)
    found = cli("margins", "t.csv", *VOTES, "--by", "ward", "--json").json
    assert found["answer"].startswith("2 contests tie for closest: N and S.")
    assert len(found["notes"]) == 1 and "30 contests with no votes" in found["notes"][0]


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
    flags = flag(cli("margins", "t.csv", *VOTES), "leave it out")
    assert tallies(cli("margins", "t.csv", *VOTES, *flags, "--json")) == {"Oak": 160, "Elm": 185, "Fir": 41}


@pytest.mark.parametrize("places", ["1 1 2 2 both both 3 3", "- - - - - - - -"])
def test_totals_that_no_column_marks_are_refused(cli, places):
    rows = ["Oak,410", "Elm,150", "Oak,205", "Elm,170", "Oak,615", "Elm,320", "Oak,60", "Elm,480"]
    write("t.csv", "precinct,name,votes\n" + "".join(f"{a},{b}\n" for a, b in zip(places.split(), rows)))
    flags = flag(cli("margins", "t.csv", *VOTES), "leave it out")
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


@pytest.mark.parametrize("total", ["Both,,221", "Both,Total,221", "Total,Oak,100\nTotal,Elm,121"])
def test_a_total_of_the_contests_is_no_contest(cli, total):
    write("t.csv", f"ward,name,votes\nWest,Oak,90\nWest,Elm,70\nEast,Oak,10\nEast,Elm,51\n{total}\n")
    assert margins(cli("margins", "t.csv", *VOTES, "--by", "ward", "--json")) == {"West": 10, "East": 21}


def test_namesakes_are_named_and_can_be_told_apart(cli):
    write("t.csv", "rank,song,band,plays\n1,Rain,A,90\n2,Sun,B,80\n3,Go,C,50\n4,Go,D,45\n5,Fog,E,9\n")
    ran = cli("margins", "t.csv", "--item", "song", "--count", "plays", "--json")
    assert "'Go'" in ran.err and flag(ran, "tell them apart") == ["--item", "song,band"]
    assert list(tallies(cli("margins", "t.csv", "--item", "song,band", "--count", "plays", "--json")).values()) == [
        90,
        80,
        50,
        45,
        9,
    ]
    write("u.csv", '"song,band",song,band,plays\nx,a,b,5\ny,a,b,3\n')
    assert tallies(cli("margins", "u.csv", "--item", "song,band", "--count", "plays", "--json")) == {"x": 5, "y": 3}


def read(name, **keys):
    source = tournament_of({"data": {"file": name, **keys}}, Registry()).settings[0].source
    return source.origin, " ".join(source.notes)


def test_rows_of_statistics_with_no_name_are_left_out():
    X = np.random.default_rng(0).normal(5, 2, (40, 2)).round(3)
    np.savetxt("t.csv", [*X, X.mean(axis=0), X.std(axis=0, ddof=1)], "%.3f", ",", header="x,y", comments="")
    board, notes = read("t.csv", clusters=2)
    assert board.total == 40 and "--keep-rows 42-43" in notes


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


@pytest.mark.parametrize("name", ["Eligible electors", "Kiesgerechtigden", "Number of ballots issued", "Vælgere i alt"])
def test_an_electorate_never_wins(cli, name):
    write("t.csv", f"name,votes\n{name},9000\nAnn,3000\nBob,2500\nValid votes,5500\n")
    ran = cli("margins", "t.csv", "--count", "votes", "--json")
    assert name in ran.err if ran.status == 2 else [row["item"] for row in ran.json["margins"]] == ["Ann", "Bob"]


def test_a_contest_that_is_named_once_covers_its_block(cli):
    write("t.csv", "Contest,Choice,Votes\nMayor,Ann,110\n,Bob,90\nClerk,Cy,100\n,Di,95\n")
    rows = cli("margins", "t.csv", "--item", "Choice", "--count", "Votes", "--by", "Contest", "--json").json["margins"]
    assert [(row["contest"], row["margin"]) for row in rows] == [("Clerk", 3), ("Mayor", 10)]
