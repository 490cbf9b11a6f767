"""Tables that hold more than their data: totals, footers, units, several contests and several sheets."""

import openpyxl
import pytest

from advgame import InputError
from advgame.players.registry import Registry
from advgame.tournament.runner import plan
from helpers import write

ROWS = [(1.125, 2.25, "a"), (1.25, 2.5, "a"), (0.75, 1.5, "a"), (8.5, 9.25, "b"), (9.5, 8.75, "b"), (8.0, 8.5, "b")]
POINTS = [list(row[:2]) for row in ROWS]
SEATS = "Partei;Stimmen\nEsche;510\nBirke;320\nZeder;207\nUlme;95\n"


def read(content, name="t.csv", **keys):
    if content is not None:
        write(name, content)
    source = plan({"data": {"file": name, **keys}}, Registry()).settings[0].source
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


@pytest.mark.parametrize("order", [(50, 30, 20), (20, 30, 50)])
def test_three_parties_may_add_up(order):
    assert counts("name,votes\n" + lines(zip("ABC", order)), count="votes")[0] == list(order)


def test_a_footer_is_kept_with_a_warning_that_says_how_to_drop_it():
    found, notes = counts(SEATS + "\nWahlberechtigte;2000\nVorsprung;190\n", count="Stimmen")
    assert (len(found), "--exclude Wahlberechtigte" in notes) == (6, True)


def test_subtotals_are_not_counted_twice():
    votes = {"A": (31, 12, 9), "B": (14, 8, 19), "C": (3, 5, 2)}
    rows = [(area, name, n) for name, own in votes.items() for area, n in zip("xyzΣ", (*own, sum(own)))]
    assert counts("area,name,votes\n" + lines(rows), count="votes", item="name")[0] == [52, 41, 10]


def test_two_contests_are_named_and_one_can_be_chosen():
    table = "race,name,votes\nHouse,A,40\nHouse,B,35\nHouse,blank,9\nSenate,C,60\nSenate,D,22\n"
    keys = {"count": "votes", "item": "name"}
    assert "--where race=House" in counts(table, **keys)[1]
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
def test_labels_that_were_merged_or_dropped_can_be_kept_apart(pair):
    table = "x,y,kind\n" + lines((x, y, pair[kind == "b"]) for x, y, kind in ROWS)
    assert "--exact-labels" in read(table, label="kind")[1]
    assert read(table, label="kind", exact_labels=True)[0].clusters == 2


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
