import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from advgame import Board, InputError, Witness, breaking_budget, replay
from advgame.strategies import RREM
from helpers import THREATS, blob_board, write


def saved(board=None, defender="em", adversary="outlier", **rules):
    breaking_budget(board or blob_board(), defender, adversary, **rules).witness.save("w.json")
    return json.loads(Path("w.json").read_text())


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize(
    "board", [Board.from_counts({"a": 9, "b": 7, "c": 2}, 2), blob_board()], ids=["flat", "spread"]
)
def test_a_saved_witness_replays(cli, board, threat):
    saved(board, RREM(eigenvalue_ratio=float("inf")), "mimic", threat=threat)
    ran = cli("replay", "w.json", "--csv", "after.csv", "--plot", "after.png")
    assert ran.status == 0 and "holds" in ran.out
    change = {"replace": 0, "add": 1, "remove": -1}[threat] * Witness.load("w.json").move.cost
    assert pd.read_csv("after.csv")["count"].sum() == board.total + change
    assert Path("after.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "edit",
    [
        lambda w: w.update(budget=0),
        lambda w: w.update(budget=5),
        lambda w: w.update(eta=0.5),
        lambda w: w.update(keep=1),
        lambda w: w.update(survivors=0),
        lambda w: w["move"].update(points=[[0.0, 0.0]]),
        lambda w: w["move"].update(counts=[7]),
        lambda w: w["move"].update(counts=[-1]),
        lambda w: w["move"].update(counts=[], rows=[], points=[]),
        lambda w: w["rules"].update(tolerance=1e-9),
        lambda w: w["board"]["centres"].__setitem__(0, [99.0, 99.0]),
    ],
)
def test_a_tampered_witness_fails_with_status_1(cli, edit):
    witness = saved()
    edit(witness)
    ran = cli("replay", write("w.json", json.dumps(witness)))
    assert ran.status == 1 and "does not hold" in ran.out


def test_a_false_claim_fails_even_with_a_true_seal():
    true = breaking_budget(blob_board(), "em", "outlier").witness
    Witness(**vars(true) | {"defender": {"use": "rrem"}}).save("w.json")
    assert "3 of 3" in replay("w.json").reason and not replay("w.json")


def test_reformatting_a_witness_changes_nothing():
    assert replay(write("w.json", "\ufeff" + json.dumps(saved(), indent=2, sort_keys=True).replace("\n", "\r\n")))


def test_a_pipeline_is_stored_as_data():
    witness = saved(defender=make_pipeline(StandardScaler(), KMeans(3, n_init=2)))
    assert witness["defender"]["steps"][1] == {"use": "sklearn.cluster:KMeans", "n_clusters": 3, "n_init": 2}
    assert replay("w.json")


def test_replay_names_the_code_that_it_lacks():
    defender = make_pipeline(FunctionTransformer(lambda X: X / 2), KMeans(3))
    saved(defender=defender)
    with pytest.raises(InputError, match="'func' was code.*defender="):
        replay("w.json")
    assert replay("w.json", defender=defender)


@pytest.mark.parametrize(
    "defender",
    [
        {"use": "marker_module:Anything"},
        {"use": "sklearn.pipeline:Pipeline", "steps": [{"use": "marker_module:Anything"}, {"use": "em"}]},
        {"use": "sklearn.cluster:k_means"},
        {"use": "sklearn.datasets:load_iris"},
        {"use": "sklearn.pipeline:Parallel"},
        {"use": "sklearn.preprocessing:StandardScaler"},
        {"use": "sklearn.cluster:AgglomerativeClustering", "memory": "cache"},
        {"use": "sklearn.pipeline:Pipeline", "memory": "cache", "steps": [{"use": "em"}]},
    ],
    ids=str,
)
def test_a_strangers_file_runs_no_code_of_its_choosing(cli, monkeypatch, defender):
    import advgame

    write("marker_module.py", "open('imported', 'w').close()\nclass Anything: pass")
    monkeypatch.syspath_prepend(".")
    assert cli("replay", write("w.json", json.dumps(saved() | {"defender": defender}))).refused("w.json")
    with pytest.raises(InputError):
        advgame.run({"data": {"counts": [3, 2]}, "defenders": [defender]})
    assert "marker_module" not in sys.modules and not Path("imported").exists() and not Path("cache").exists()


def test_a_newer_format_asks_for_an_upgrade(cli):
    assert cli("replay", write("w.json", '{"format": 5, "kind": "witness", "new": 1}')).refused("upgrade")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(-2, 4) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("board", [Board.from_counts([5, 3, 1], 2), blob_board((5, 4))], ids=["flat", "spread"])
def test_any_edit_gives_a_verdict_or_our_own_error(board):
    original = json.dumps(saved(board, "top-k" if board.flat else "rrem", "mimic"))

    @given(st.data())
    def fuzz(data):
        witness = json.loads(original)
        parent, key = witness, data.draw(st.sampled_from([*witness, "board", "board", "move", "rules"]))
        while isinstance(child := parent[key], (dict, list)) and child and data.draw(st.integers(0, 3)):
            parent, key = (
                child,
                data.draw(st.sampled_from(list(child if isinstance(child, dict) else range(len(child))))),
            )
        parent[key] = data.draw(VALUES)
        try:
            assert replay(write("w.json", json.dumps(witness))).reason
        except InputError as error:
            assert "w.json" in str(error)

    fuzz()


@given(
    st.binary(max_size=40) | st.sampled_from([b"[" * 10**5, b'{"format":1,"kind":"witness","board":' + b"[" * 10**5])
)
def test_any_bytes_are_refused_with_our_own_error(content):
    with pytest.raises(InputError, match="w.json"):
        replay(write("w.json", content))
