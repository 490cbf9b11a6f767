import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advgame import Board, Game, Move, Rules, breaking_budget
from advgame.lesson.facts import Lesson
from advgame.lesson.page import lesson_page
from advgame.lesson.spread import scenes
from advgame.strategies import TopK
from advgame.support.arrays import pair
from helpers import COMMAND, histograms, write

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def refereed(lesson, counts):
    """The round that turns the lesson's bars into these."""
    change = Board.from_counts(counts).counts - lesson.counts
    source, target, amounts = pair((-change).clip(0), change.clip(0))
    return Game(lesson.board, TopK(), Rules(), 0).play(Move(source, target, amounts) if len(amounts) else Move())


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write(tmp_path_factory.mktemp("lesson") / "lesson.html", lesson_page(Lesson([50, 30, 20], None), TopK()))


@given(histograms(items=7, tallest=25))
def test_every_frame_is_what_the_referee_finds(case):
    lesson = Lesson(*case[:2])
    for frame in lesson.frames()[::3] + lesson.cheapest():
        played = refereed(lesson, frame.counts)
        assert played.spent <= frame.budget and played.survivors == lesson.clusters - frame.lost


@given(histograms(items=5, tallest=99))
def test_the_exercises_answers_are_computed(case):
    lesson = Lesson(*case[:2])
    answers = [answer for _, answer in lesson.exercises()]
    for at, rules in {0: {}, 1: {"ties": "defender"}, 2: {"threat": "add"}, 4: {"list_size": case[1] + 1}}.items():
        assert int(answers[at].split()[0]) == breaking_budget(lesson.board, "top-k", **rules).budget


def test_the_fits_tell_the_story_that_the_page_does():
    kept = {name: [picture.survivors == 3 for picture in pictures] for name, pictures in scenes().items()}
    assert kept == {"clean": [True, True], "far": [False, True], "decoy": [False, False]}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "at a budget of 10"),
        ("--counts 7", "at a budget of 4"),
        ("--counts 50,30,20,12,5 --clusters 3", "at a budget of 4"),
        ("--counts 9000000000,2000000000 --defender rrem", "against rrem"),
        ("--defender sklearn.cluster:KMeans", "against KMeans"),
    ],
)
def test_teach_prints_straight_through_in_a_pipe(cli, flags, words):
    ran = cli("teach", *flags.split())
    assert ran.status == 0 and "it fails" in ran.out and words in ran.out and "Press Enter" not in ran.out


@pytest.mark.parametrize("counts", ["5,x", "5,0", "", "1.5", ",".join("1" * 13)])
def test_bad_counts_are_refused(cli, counts):
    assert cli("teach", "--counts", counts).refused("--counts")


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_teach_pauses_on_a_terminal():
    ours, theirs = os.openpty()
    with subprocess.Popen([*COMMAND, "teach"], stdin=theirs, stdout=theirs) as process:
        for step in range(1, 7):
            shown = b""
            while b"Press Enter" not in shown:
                shown += os.read(ours, 4096)
            assert f"{step}. ".encode() in shown and f"\n{step + 1}. ".encode() not in shown
            os.write(ours, b"\n")
        assert process.wait(60) == 0


def test_the_pages_rules_are_the_referees(visit, file):
    page = visit(file)

    @given(histograms(items=5, tallest=6), st.data())
    def compare(case, data):
        lesson = Lesson(*case[:2])
        places = st.integers(0, len(lesson.counts) - 1)
        landed = data.draw(st.lists(places, min_size=lesson.board.total, max_size=lesson.board.total))
        counts = [landed.count(bar) for bar in range(len(lesson.counts))]
        played = refereed(lesson, counts)
        script = "([now, was, truth]) => [survivors(topK(now, truth), truth), cost(now, was)]"
        assert page.evaluate(script, [counts, lesson.counts, lesson.true]) == [played.survivors, played.spent]

    compare()


@pytest.fixture(params=["keyboard", "touch"])
def player(request, visit, file):
    """The page on a projector or a phone, and how to press one of its buttons there."""
    touch = request.param == "touch"
    page = visit(file, **(PHONE if touch else {"viewport": {"width": 1920, "height": 1080}}))

    def press(name, times=1):
        button = page.get_by_role("button", name=name, exact=True)
        button.focus()
        for _ in range(times):
            button.tap(force=True) if touch else page.keyboard.press("Enter")

    yield page, press
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_step_1_be_the_adversary(player):
    page, press = player
    page.fill("#budget", "10")
    press("Take from bar 3", 12)
    assert "You hold 10 points" in page.inner_text("#outcome")
    press("Add to bar 4", 9)
    press("Add to bar 5")
    assert "keeps 3 of 3" in page.inner_text("#outcome")
    press("Take from bar 5")
    press("Add to bar 4")
    assert "keeps 2 of 3. You broke it with 10 points. No attack is cheaper." in page.inner_text("#outcome")
    assert page.locator("#mine .listed .name").all_inner_texts() == ["★ 1", "★ 2", "bar 4"]
    press("Show the cheapest attack")
    assert page.locator("#best .count").all_inner_texts() == ["50", "30", "10", "10", "0", "0"]
    press("Start again")
    assert "0 of 10" in page.inner_text("#spent")


def test_step_2_every_pick_loses(player):
    page, press = player
    press("Reveal the truth")
    assert not page.is_visible("#worlds")
    for picks, loss in (("123", "world B."), ("34", "world A."), ("3", "world A and in world B.")):
        for bar in picks:
            press(f"Pick bar {bar}")
        press("Reveal the truth")
        assert f"You lose in {loss}" in page.inner_text("#loss")


def test_step_3_the_water_level_and_the_search(player):
    page, press = player
    page.focus("#slider")
    for budget, says in (
        (9, "level 11: top-K keeps 3"),
        (10, "level 10: top-K keeps 2"),
        (26, "level 12: top-K keeps 1"),
    ):
        while page.inner_text("#amount") != str(budget):
            page.keyboard.press("ArrowRight")
        assert says in page.inner_text("#damage")
    press("Step through it")
    assert page.locator("#search li").all_inner_texts() == ["Try k = 2. It costs 26: affordable, so k is at least 2."]
    press("Next step", 1)
    assert "k = 3. It costs 51: too much" in page.inner_text("#search")


def test_steps_4_and_5_and_the_exercises(player):
    page, press = player
    assert page.locator("#ways circle").all_text_contents() == ["10", "26", "51", "10", "14", "15", "16", "17", "18"]
    press("One far point")
    assert page.locator(".scene:visible figcaption").all_inner_texts() == ["EM keeps 1 of 3", "RREM keeps 3 of 3"]
    press("A decoy at the limit")
    assert page.locator(".scene:visible .lost").count() == 2
    answers = page.locator("#exercises details p")
    assert answers.count() == 5 and not answers.first.is_visible()
    page.locator("#exercises summary").first.press("Enter")
    assert answers.first.inner_text().startswith("10 points.")


def test_a_teachers_own_counts_fit_a_phone(cli, visit):
    counts = ",".join(str(10**9 * n) for n in range(1, 13))
    assert cli("teach", "--counts", counts, "--html", "own.html").status == 0
    page = visit(Path("own.html"), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.text_content("#exercises details p").startswith("500,000,000 points.")


def page_of(visit, counts, clusters=None, **options):
    return visit(write("lesson.html", lesson_page(Lesson(counts, clusters), TopK())), **options)


def test_the_step_button_stays_under_the_mouse(visit, file):
    button = visit(file).locator("#step")
    button.scroll_into_view_if_needed()
    place = button.bounding_box()
    for _ in range(3):
        button.click()
        assert button.bounding_box() == place


def test_a_projector_gets_the_large_layout_and_a_phone_keeps_counts_with_their_bars(visit):
    counts = [90_000_000_000, 80, 70, 60, 50, 40]
    wide = page_of(visit, counts, viewport={"width": 1920, "height": 1080})
    assert wide.locator("#mine .well").first.bounding_box()["height"] > 200
    narrow = page_of(visit, counts, **PHONE)
    for bar in narrow.locator("#water .bar:visible").all():
        well, count = (bar.locator(part).bounding_box() for part in (".well", ".count"))
        assert 0 <= count["y"] - well["y"] - well["height"] < 8
    narrow.fill("#budget", "123456789012345")
    assert narrow.evaluate("budget.scrollWidth <= budget.clientWidth")


def test_it_says_when_the_budget_is_used_up(visit, file):
    page = visit(file)
    page.fill("#budget", "1")
    page.get_by_label("Take from bar 1").click()
    page.get_by_label("Add to bar 2").click()
    assert "Your budget is used up" in page.inner_text("#outcome")


@given(histograms(items=5, tallest=999))
def test_the_slider_reaches_the_exercises_budget(case):
    lesson = Lesson(*case[:2])
    assert f"survive {lesson.exercise_budget:,} replaced" in lesson.exercises()[3][0]
    assert lesson.exercise_budget in [frame.budget for frame in lesson.frames()]


def test_the_reasons_fit_odd_counts():
    ones, level = ([answer for _, answer in Lesson(*case).exercises()] for case in (([1] * 4, None), ([10] * 3, 2)))
    assert all("all of the smallest cluster" in ones[i] for i in (0, 1, 4))
    assert all(level[i].startswith("0 points. The runners-up are level") for i in (0, 2))


def test_an_error_in_clusters_names_that_flag(cli):
    assert cli("teach", "--clusters", 9).refused("--clusters must be")
