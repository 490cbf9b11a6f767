import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import advgame
from advgame import InputError
from advgame.players.registry import Registry
from advgame.scenario.schema import Data, RulesTable, Scenario, bundled
from advgame.tournament.runner import tournament_of
from helpers import write

SLIDES = 'format = 1\n[data]\ncounts = [50, 30, 20]\n[[defenders]]\nuse = "top-k"\n'
SPREAD = "[data]\nsizes = [30, 20]\nmeans = [0, 10]\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SLIDES.replace("\n", "\r\n"),
        SLIDES.encode("utf-16"),
        ("# café\n" + SLIDES).encode("cp1252"),
        SLIDES.upper(),
        SLIDES.replace("[[defenders]]", "[defenders]"),
        'defenders = ["Top_K"]\ndata.counts = [5e1, 30.0, 20]',
        "[data.counts]\na = 50\nb = 30\nc = 20",
    ],
    ids=range(7),
)
def test_a_scenario_as_people_save_it(cli, content):
    assert cli("run", write("s.toml", content), "--json").budgets == [10, 26, 51]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SLIDES.replace("counts =", "counts\u00a0="), ["line 3", "special space"]),
        (SLIDES.replace("counts", "cuonts"), ["'cuonts'", "'counts'"]),
        (SLIDES.replace("top-k", "topk2"), ["defenders[0]", "'top-k'"]),
        (SLIDES.replace("top-k", "KMeans"), ["sklearn.cluster:KMeans"]),
        (SLIDES.replace("top-k", "sklearn.cluster:KMean"), ["'KMeans'"]),
        (SLIDES.replace('"top-k"', '"rrem"\netta = 0.1'), ["'etta'", "'eta'"]),
        (SLIDES.replace('"top-k"', '"rrem"\neta = 2'), ["eta", "below 1"]),
        (SLIDES.replace('"top-k"', "“top-k”"), ["line 5", "curly"]),
        (SLIDES.replace('"top-k"', "top-k"), ["line 5", "quotation marks"]),
        (SLIDES.replace("format = 1", "format = 5\nnovelty = 1"), ["upgrade"]),
        (SLIDES + "[rule]\nkeep = 2", ["'rules'"]),
        (SLIDES + '[rules]\nthreat = "replce"', ["'replace'"]),
        (SLIDES + '[rules]\ntolerance = "2"', ["rules.tolerance"]),
        (SLIDES + "[rules]\nkeep = 4", ["keep", "1 to 3"]),
        (SLIDES + "[rules]\ntolerance = nan", ["tolerance"]),
        (SLIDES + "[sweep]\nrules.tolerence = [1, 2]", ["'tolerance'"]),
        (SPREAD + "counts = [1]", ["exactly one"]),
        (SPREAD + "covariances = [1, -1]", ["covariances[1]"]),
        (SPREAD.replace("[0, 10]", "[0]"), ["one mean for each"]),
        (SPREAD + '[[adversaries]]\nuse = "histogram-cut"', ["zero variance", "mimic"]),
        ('[data]\ndataset = "irs"', ["'iris'"]),
        ("", ["data"]),
    ],
    ids=range(22),
)
def test_a_bad_scenario_gets_one_line_with_the_cause(cli, content, words):
    assert cli("run", write("s.toml", content)).refused("s.toml", *words)


@pytest.mark.parametrize("name", bundled())
def test_every_bundled_scenario_is_valid(cli, name):
    assert cli("run", name, "--dry-run", "--json").json["matches"] >= 1


def test_a_mistyped_name_gets_the_nearest(cli):
    assert cli("run", "slide").refused("'slides'")


def test_a_data_file_is_found_beside_its_scenario(cli):
    write("deep/votes.csv", "party,votes\na,9\nb,5\n")
    assert cli("run", write("deep/s.toml", '[data]\nfile = "votes.csv"\ncount = "votes"'), "--json").budgets == [3, 8]


def test_a_generated_board_has_exactly_its_sizes_and_a_new_draw_for_each_trial():
    def source(**more):
        data = {"sizes": [1, 1, 1], "points": 100, "separation": 9}
        return tournament_of({"data": data, **more}, Registry()).settings[0].source

    first, second = source().board(0), source().board(1)
    assert first.sizes.tolist() == [34, 33, 33] and not np.array_equal(first.points, second.points)
    assert np.array_equal(first.points, source(defenders=["tclust"], rules={"threat": "add"}).board(0).points)
    assert not np.array_equal(first.points, source(seed=1).board(0).points)


SMALL = st.integers(-1, 4) | st.sampled_from(
    [0.5, 1e300, float("nan"), float("inf"), 2**63, True, "", "add", "em", "iris"]
)
VALUES = st.recursive(
    SMALL, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("use"), inner), max_leaves=5
)
PLACES = [
    *((key,) for key in Scenario.__struct_fields__),
    *(("data", key) for key in Data.__struct_fields__),
    *(("rules", key) for key in RulesTable.__struct_fields__),
    *(("defenders", key) for key in ("use", "name", "eta", "steps", "means_init", "n_components", "init_params")),
    *(("adversaries", key) for key in ("use", "name", "mean", "distribution")),
    *(("sweep", key) for key in ("data.points", "rules.keep", "defenders.eta", "defenders.use", "data.name")),
]


@settings(max_examples=200)
@given(st.booleans(), st.lists(st.tuples(st.sampled_from(PLACES), VALUES), min_size=1, max_size=2))
def test_any_document_gives_a_result_or_our_own_error(flat, edits):
    data = {"counts": [5, 3]} if flat else {"sizes": [6, 5], "means": [0, 9]}
    document = {"data": data, "rules": {}, "defenders": {"use": "rrem"}, "adversaries": {"use": "noise"}, "sweep": {}}
    for place, value in sorted(edits, key=lambda edit: -len(edit[0])):
        (document[place[0]] if len(place) > 1 else document)[place[-1]] = value
    try:
        assert advgame.run(document).answer
    except InputError as error:
        assert str(error)


@given(st.binary(max_size=40) | st.text('[]{}=.,"\n 1datcouns', max_size=40))
def test_any_bytes_give_a_result_or_our_own_error(content):
    try:
        assert advgame.run(write("s.toml", content)).answer
    except InputError as error:
        assert "s.toml" in str(error)
