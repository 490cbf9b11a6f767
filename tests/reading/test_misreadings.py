"""Tables that hold more than their data: totals, footers, units, several contests and several sheets."""

import openpyxl
import pytest

from advgame import InputError
from advgame.players.registry import Registry
from advgame.tournament.runner import tournament_of
from helpers import write

ROWS = [(1.125, 2.25, "a"), (1.25, 2.5, "a"), (0.75, 1.5, "a"), (8.5, 9.25, "b"), (9.5, 8.75, "b"), (8.0, 8.5, "b")]
POINTS = [list(row[:2]) for row in ROWS]
SEATS = "Partei;Stimmen\nEsche;510\nBirke;320\nZeder;207\nUlme;95\n"


def read(content, name="t.csv", **keys):
    if content is not None:
        write(name, content)
    source = tournament_of({"data": {"file": name, **keys}}, Registry()).settings[0].source
    return source.origin, " ".join(source.notes)


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def counts(content, **keys):
    board, notes = read(content, clusters=1, **keys)
    return board.counts.tolist(), notes


def test_a_total_in_any_language_is_left_out_and_can_be_kept():
    found, notes = counts(SEATS + "Gültige Stimmen;1132\n", count="Stimmen")
    assert (found, "--keep-rows 6" in notes) == ([510, 320, 207, 95], True)
    assert 1132 in counts(SEATS + "Gültige Stimmen;1132\n", count="Stimmen", keep_rows="6")[0]


def test_three_parties_may_add_up():
    assert counts("name,votes\n" + lines(zip("ABC", (50, 30, 20))), count="votes")[0] == [50, 30, 20]


def test_a_footer_that_would_win_is_refused():
    with pytest.raises(InputError, match="'Einwohner'.*footer.*--exclude Einwohner"):
        counts(SEATS + "\nWahlberechtigte;2000\nEinwohner;2900\n", count="Stimmen")


def test_subtotals_are_not_counted_twice():
    votes = {"A": (31, 12, 9), "B": (14, 8, 19), "C": (3, 5, 2)}
    rows = [
        (area, name, n) for name, own in votes.items() for area, n in zip(["x", "y", "z", "Total"], (*own, sum(own)))
    ]
    assert counts("area,name,votes\n" + lines(rows), count="votes", item="name")[0] == [52, 41, 10]


def test_two_contests_are_named_and_one_can_be_chosen():
    table = "race,name,votes\nHouse,A,40\nHouse,B,35\nHouse,blank,9\nSenate,C,60\nSenate,D,22\n"
    keys = {"count": "votes", "item": "name"}
    with pytest.raises(InputError, match="--where race=House.*--by race.*--add-up"):
        counts(table, **keys)
    assert counts(table, add_up=True, **keys)[0] == [40, 35, 9, 60, 22]
    assert counts(table, where=["race=House"], exclude=["blank"], **keys)[0] == [40, 35]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "# x y kind\n" + lines(ROWS, " ")),
        ("t.csv", "x,y,kind\ncm,g,\n" + lines(ROWS)),
        ("t.tsv", "x\ty\tkind\n" + lines(ROWS, "\t").replace("8.5\t9", "8.5\t\t9")),
        ("t.arff", "@relation r\n@attribute x real\n@attribute y real\n@attribute kind {a,b}\n@data\n" + lines(ROWS)),
    ],
)
def test_every_row_is_read_under_its_own_header(name, content):
    assert read(content, name, label="kind")[0].points.tolist() == POINTS


def test_short_utf_8_is_utf_8():
    assert read("x,€\n" + lines(POINTS), columns=["€"], clusters=1)[0].points.shape == (6, 1)


def test_identifiers_are_no_feature_without_a_header():
    assert read(lines([(101 + i, *row) for i, row in enumerate(POINTS)]), clusters=1)[0].points.tolist() == POINTS


@pytest.mark.parametrize("pair", [("AA", "Aa"), ("1", "-1")])
def test_labels_are_merged_or_dropped_only_if_two_clusters_remain(pair):
    table = "x,y,kind\n" + lines((x, y, pair[kind == "b"]) for x, y, kind in ROWS)
    assert read(table, label="kind")[0].clusters == 2
    board, notes = read(table + lines((x + 20, y, "c") for x, y, _ in ROWS), label="kind")
    assert board.clusters == 2 and "--exact-labels" in notes
    assert read(None, label="kind", exact_labels=True)[0].clusters == 3


def test_a_workbook_with_a_cover_sheet_merged_labels_and_a_remark():
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    sheet = book.create_sheet("Data")
    for row in [("x", "y", "kind"), *ROWS]:
        sheet.append(row)
    sheet.merge_cells("C2:C4")
    sheet["F3"] = "checked twice"
    book.save("t.xlsx")
    board, _ = read(None, "t.xlsx", label="kind")
    assert (board.points.tolist(), board.sizes.tolist()) == (POINTS, [3, 3])
    with pytest.raises(InputError, match="Data"):
        read(None, "t.xlsx", label="kind", sheet="Date")


def measurements(*last_rows):
    rows = [(f"s{i}", 5 + 14 * (i % 2) + i / 10, 3 + 9 * (i % 2) - i / 20) for i in range(20)]
    return read("name,x,y\n" + lines([*rows, *last_rows]), clusters=2)[0].total


@pytest.mark.parametrize(
    ("last_rows", "used"),
    [
        ([("Mean", 12.9, 7), ("SD", 7.6, 5.1)], 20),
        ([("Min", 5, 2.1), ("Max", 20.9, 11.95), ("Mittelwert:", 13, 7)], 20),
        ([("s20", 259, 140.5)], 20),
        ([("s20", 12.95, 7.025)], 20),
        ([("Max", 6, 3)], 21),
        ([("SD", 6, 3)], 21),
        ([("s20", 13, 7.5)], 21),
    ],
)
def test_last_rows_of_statistics_are_left_out_and_namesakes_are_not(last_rows, used):
    assert measurements(*last_rows) == used


def test_named_subtotals_among_measurements_are_left_out():
    rows = [*ROWS[:3], (3.125, 6.25, "Total"), *ROWS[3:], (26, 26.5, "Total")]
    assert read("x,y,kind\n" + lines(rows), label="kind")[0].points.tolist() == POINTS


@pytest.mark.parametrize(("name", "used"), [("order_date", False), ("CreatedAt", False), ("sales to date", True)])
def test_serial_numbers_of_dates_are_no_measurement(name, used):
    rows = [(*row, 45200 + 37.5 * (i % 4)) for i, row in enumerate(ROWS)]
    assert (name in read(f"x,y,kind,{name}\n" + lines(rows), label="kind")[0].columns) == used


def test_the_separator_can_be_given():
    assert counts("name:votes\nA, jr:50\nB, sr:30\n", count="votes", sep=":")[0] == [50, 30]
    assert counts("name\tvotes\nA\t50\nB\t30\n", count="votes", sep="tab")[0] == [50, 30]
    with pytest.raises(InputError, match="one character"):
        counts(SEATS, count="Stimmen", sep=";;")


def test_a_nul_character_is_located():
    with pytest.raises(InputError, match="row 3 holds a NUL"):
        counts(SEATS.replace("Birke", "Bir\0ke"), count="Stimmen")
