"""A table as people really save it gives the clean result, or a message that names the cause."""

import gzip
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from advgame import InputError, Witness
from advgame.players.registry import Registry
from advgame.tournament.runner import tournament_of
from helpers import COMMAND, MEASUREMENTS, penguins_file, write

pytestmark = pytest.mark.usefixtures("no_figures")

VOTES = "party,votes\nAsh,5000\nBirch,3000\nCèdre,2000\nElm,1200\nFir,500\n"
COUNTS = {"Ash": 5000, "Birch": 3000, "Cèdre": 2000, "Elm": 1200, "Fir": 500}
POINTS = "x,y,kind\n1.5,2.25,a\n1.25,2.5,a\n0.75,1.5,a\n1.0,3.0,a\n8.5,9.25,b\n9.5,8.75,b\n8.0,8.5,b\n9.25,9.5,b\n"
FRAME = pd.read_csv(io.StringIO(POINTS))


def read(content, name="t.csv", **keys):
    if content is not None:
        write(name, content)
    source = tournament_of({"data": {"file": name, **keys}}, Registry()).settings[0].source
    return source.origin, " ".join(source.notes)


def quoted(text):
    return "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in text.splitlines())


SAVED = {
    "clean": lambda t: t,
    "CRLF and a byte-order mark": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "old Mac line ends": lambda t: t.replace("\n", "\r"),
    "UTF-16 with tabs": lambda t: t.replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda t: t.encode("cp1252"),
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "Excel's hint": lambda t: "sep=;\n" + t.replace(",", ";"),
    "pipes": lambda t: t.replace(",", "|"),
    "aligned with spaces": lambda t: t.replace(",", "   "),
    "spaces after commas": lambda t: t.replace(",", ", "),
    "quoted": quoted,
    "a title": lambda t: "Results, 2026\n\n" + t,
    "a padded title": lambda t: "Results,,\n,,\n" + t + ",,\n",
    "comments": lambda t: "# made by hand\n" + t,
    "a footnote": lambda t: t + "\nSource: the county\n",
    "capitals": lambda t: t.partition("\n")[0].upper() + "\n" + t.partition("\n")[2],
    "empty rows": lambda t: "\n" + t.replace("\n", "\n\n"),
    "trailing commas": lambda t: t.replace("\n", ",\n"),
    "an empty first column": lambda t: "," + t.replace("\n", "\n,"),
    "pandas' index": lambda t: pd.read_csv(io.StringIO(t)).to_csv(),
    "R's write.table": lambda t: "\n".join(
        f"{i} " * bool(i) + row.replace(",", " ") for i, row in enumerate(t.split())
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_counts_however_they_are_saved(form):
    board, _ = read(SAVED[form](VOTES), count="votes", clusters=3)
    assert dict(zip(board.names, board.counts)) == COUNTS


@pytest.mark.parametrize("form", SAVED)
def test_points_however_they_are_saved(form):
    board, _ = read(SAVED[form](POINTS), label="kind")
    assert np.array_equal(board.points, FRAME[["x", "y"]]) and board.labels.tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize("name", ["t.tsv", "t.csv.gz", "T.XLSX", "t.parquet", "t.npy"])
def test_other_formats(name):
    savers = {
        "t.tsv": lambda: FRAME.to_csv(name, sep="\t", index=False),
        "t.csv.gz": lambda: FRAME.to_csv(name, index=False),
        "T.XLSX": lambda: (FRAME.to_excel("t.xlsx", startrow=2), Path("t.xlsx").rename(name)),
        "t.parquet": lambda: FRAME.to_parquet(name),
        "t.npy": lambda: np.save(name, FRAME.assign(kind=FRAME.kind == "b").to_numpy(float)),
    }
    savers[name]()
    board, _ = read(None, name, label="x3" if name == "t.npy" else "kind")
    assert np.array_equal(board.points, FRAME[["x", "y"]]) and board.sizes.tolist() == [4, 4]


def test_standard_input():
    arguments = ["break", "-", "--count", "votes", "--clusters", "3", "--keep", "3"]
    done = subprocess.run([*COMMAND, *arguments], input=VOTES.encode(), capture_output=True)
    assert done.returncode == 0 and b"400 replaced points" in done.stdout


@pytest.mark.parametrize(
    ("content", "counts"),
    [
        ("party,votes\nNA,5\nNone,3\nnull,1\n", {"NA": 5, "None": 3, "null": 1}),
        ("party,votes\na,5\nb,3\na,4\nB ,1\nb.,1\n", {"a": 9, "b": 5}),
        ('party,votes\na,"12,000"\nb,"3,500"\nc,20\n', {"a": 12000, "b": 3500, "c": 20}),
        ("party;votes\na;12.000\nb;3 500\nc;20\n", {"a": 12000, "b": 3500, "c": 20}),
        ("party,votes\na,5.0\nb,3e2\nTotal,305\n", {"a": 5, "b": 300}),
        ("party,votes\n007,5\n7,3\n", {"007": 8}),
        ('party,votes,share\n"Smith, J",6,60%\nLee,4,40%\n', {"Smith, J": 6, "Lee": 4}),
        ("party,votes\na,５０\nb,3\n", {"a": 50, "b": 3}),
        ("party,votes,remarks\na,5,checked\nb,3,\nc,2,checked\n", {"a": 5, "b": 3, "c": 2}),
        ("date,party,votes,source\n1 May,a,5,post\n2 May,b,3,post\n3 May,a,2,post\n", {"a": 7, "b": 3}),
    ],
)
def test_items_keep_their_names_and_counts(content, counts):
    board, _ = read(content, count="votes")
    assert dict(zip(board.names, board.counts)) == counts


@pytest.mark.parametrize("keys", [{}, {"item": "vote"}, {"label": "vote"}, {"columns": "vote"}], ids=str)
def test_a_raw_log_is_counted(keys):
    log = "voter_id,vote\n" + "".join(f"{100 + i},{vote}\n" for i, vote in enumerate("abacabaa"))
    board, notes = read(log, **keys)
    assert dict(zip(board.names, board.counts)) == {"a": 5, "b": 2, "c": 1} and "counted the rows" in notes


def test_a_heading_may_be_a_year():
    board, _ = read("party,2020,2024\na,5,1\nb,3,7\n", count="2024")
    assert dict(zip(board.names, board.counts)) == {"a": 1, "b": 7}


def test_a_log_of_words_alone_under_a_wide_title():
    board, notes = read("Poll,final\nday,vote\nMon,a\nMon,b\nday,vote\nTue,a\n", item="vote")
    assert dict(zip(board.names, board.counts)) == {"a": 2, "b": 1} and "took row 2 as the header" in notes


@pytest.mark.parametrize("name", ["id", "Sample ID", "customerId", "Unnamed: 0", "n", "year"])
def test_identifiers_are_left_out_aloud(name):
    board, notes = read(FRAME.assign(**{name: range(1, 9)})[[name, *FRAME]].to_csv(index=False), label="kind")
    assert board.columns == ["x", "y"] and f"{name} (" in notes and "--columns" in notes


def test_missing_values_are_left_out_by_the_users_row_numbers():
    board, notes = read("Title\n" + POINTS.replace("8.5,9.25", "NA,1.0,a\n2.0,,b\n8.5,9.25"), label="kind")
    assert board.row_numbers.tolist() == [3, 4, 5, 6, 9, 10, 11, 12]
    assert "left out 2 rows with missing values (rows 7, 8)" in notes


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (POINTS, "--label knd", ["'knd'", "'kind'"]),
        (POINTS, "--label kind --columns x,yy", ["'yy'", "'y'"]),
        (POINTS, "", ["--label", "--clusters"]),
        (POINTS.replace("9.5,8.75", "9.5,8.7s"), "--label kind", ["row 7", "'y'", "8.7s"]),
        (POINTS.replace("9.5,8.75", "9.5,inf"), "--label kind", ["row 7", "'y'"]),
        (POINTS.replace("9.5,8.75", "9,5,8,75"), "--label kind", ["row 7", "more cells"]),
        (POINTS.replace("9.5,8.75", '"9.5,8.75'), "--label kind", ["row 7", "quotation"]),
        (VOTES.replace("1200", "-4"), "--count votes", ["row 5", "'votes'"]),
        (VOTES.replace("1200", "1.5"), "--count votes", ["row 5", "whole"]),
        (VOTES.replace("5000", "about 5000"), "--count votes", ["row 2", "'votes'", "about 5000"]),
        (VOTES.replace("5000", "#DIV/0!"), "--clusters 2", ["row 2", "'votes'", "#DIV/0!"]),
        (VOTES.replace("1200", "١٢"), "--count votes", ["row 5", "not a number"]),
        ("ward,party,votes\nx,a,5\nx,b,3\ny,a,1\n", "--count votes", ["ward, party", "--item"]),
        (VOTES, "--count votes --clusters 9", ["only 5"]),
        ("x;kind\n1,234;a\n2,500;a\n7,100;b\n", "--label kind", ["row 2", "--decimal"]),
        ("x,kind\n1,\n2,\n", "--label kind", ["no label"]),
        ("", "--label kind", ["no rows"]),
        ("x,y\n", "--label x", ["no rows"]),
        (gzip.compress(POINTS.encode(), mtime=0), "--label kind", ["text"]),
    ],
    ids=range(19),
)
def test_a_bad_table_gets_one_line_with_the_cause(cli, content, flags, words):
    assert cli("break", write("birds.csv", content), *flags.split()).refused("birds.csv", *words)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.npy", "t.csv.gz", "t.xls"])
def test_a_damaged_file_is_named(cli, name):
    assert cli("break", write(name, "not what its name says")).refused(name)


def test_a_pickled_array_is_refused(cli):
    np.save("t.npy", np.array([{}, {}]), allow_pickle=True)
    assert cli("break", "t.npy").refused("t.npy")


def test_a_mistyped_path_gets_the_nearest(cli):
    write("birds.csv", POINTS)
    assert cli("break", "bird.csv").refused("'birds.csv'")


@given(
    st.text(',;\t"\n\r 12.-ae#x', max_size=60), st.sampled_from([{}, {"clusters": 1}, {"count": "x"}, {"label": "x"}])
)
def test_any_text_gives_a_board_or_our_own_error(text, keys):
    try:
        assert read("x,y\n" * (len(text) % 2) + text, **keys)[0].total > 0
    except InputError as error:
        assert "t.csv" in str(error)


def test_the_penguins_as_they_ship(cli):
    ran = cli("break", penguins_file(), "--label", "species", "--adversary", "auto effort=50", "--out", "out", "--json")
    rows = ran.json["breaks"]
    assert "342 of 344 rows" in ran.err and "year (a date)" in ran.err and "--columns" in ran.err
    assert [row["defender"] for row in rows[::3]] == ["em", "weighted-em", "threshold-em", "rrem"]
    assert rows[0]["limit"] == 34 and all(cli("replay", row["witness"]).status == 0 for row in rows)
    witness = Witness.load(rows[0]["witness"])
    assert witness.board.columns == MEASUREMENTS and witness.board.names == ["Adelie", "Chinstrap", "Gentoo"]
    changed = cli("replay", rows[0]["witness"], "--json").json["rows"][0]
    line = penguins_file().read_text().splitlines()[changed - 1].split(",")
    assert [float(cell) for cell in line[2:6]] == witness.board.points[witness.move.rows[0]].tolist()
