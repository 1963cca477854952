from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier
from fewlabel.method_names import METHOD_NAMES

USERS = 40
TASTE = ["horror", "kids"] * (USERS // 2)


def viewings(users):
    """Films have the users' ids, and horror fans have even ones but watch the odd films."""
    rng = np.random.default_rng(0)
    return [
        f"{user},{2 * film + 1 - user % 2}\n" for user in users for film in rng.choice(10, 5, replace=False)
    ]


@pytest.fixture
def films(run):
    ages = np.random.default_rng(1).integers(18, 70, USERS)
    pl.DataFrame({"userId": range(USERS), "age": ages, "taste": TASTE[:8] + [None] * 32}).write_csv(
        "users.csv"
    )
    Path("seen.csv").write_text("".join(["userId,filmId\n", *viewings(range(USERS))]))
    return "users.csv --id userId --target taste --edges seen.csv"


def predicted(path):
    return pl.read_csv(path)["predicted_label"].to_list()


@pytest.mark.parametrize("columns", ["", "--column age=ignore"])
def test_users_are_alike_through_their_films_and_so_are_new_users(run, films, columns):
    assert "linked through 20 things" in run(
        f"label {films} {columns} --method auto --save m --report r.html"
    )
    assert predicted("users.labelled.csv") == TASTE
    # Film 99 is new too, and the third user has no other link.
    Path("new.csv").write_text("userId,age\n100,40\n101,40\n103,40\n")
    Path("more.csv").write_text("".join(["userId,filmId\n101,99\n103,99\n", *viewings([100, 101])]))
    run("predict m new.csv --edges more.csv")
    assert predicted("new.labelled.csv") == ["horror", "kids", "kids"]


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_takes_outside_nodes(run, films, method):
    run(f"label {films} --method {method} --effort fast --save m")
    Path("new.csv").write_text("userId,age\n100,40\n101,40\n")
    Path("more.csv").write_text("".join(["userId,filmId\n100,99\n101,99\n", *viewings([100, 101])]))
    run("predict m new.csv --edges more.csv")
    assert [len(predicted(f"{name}.labelled.csv")) for name in ("users", "new")] == [USERS, 2]


def test_the_loop_speaks_only_of_rows(run, films):
    run(f"suggest {films} -n 40")
    assert sorted(pl.read_csv("users.round-1.csv")["userId"]) == list(range(8, USERS))
    assert "100%" in run(f"evaluate {films}")
    reasons = run(f"explain {films} --column age=ignore --row 20")
    assert (reasons.count("horror  (id"), reasons.count("kids  (id")) == (9, 0)


def test_an_outside_node_can_arrive_as_a_new_row(run):
    Path("t.csv").write_text("id,label\nA,a\nA2,\nB,b\nB2,\nC,\n")
    Path("e.csv").write_text("A,x\nx,A2\nB,B2\n")
    run("label t.csv --target label --edges e.csv --save m")
    assert predicted("t.labelled.csv") == ["a", "a", "b", "b", None]
    Path("new.csv").write_text("id\nx\ny\nz\n")
    Path("more.csv").write_text("y,B2\n")
    run("predict m new.csv --edges more.csv")
    assert predicted("new.labelled.csv") == ["a", "b", None]


@pytest.mark.parametrize("seed", range(5))
def test_a_column_of_noise_does_not_overrule_the_films(seed):
    ages = np.random.default_rng(seed).normal(size=(USERS, 1))
    edges = np.loadtxt(viewings(range(USERS)), int, delimiter=",") + np.array([0, USERS])
    model = Classifier(random_state=0).fit(ages, TASTE[:6] + [None] * 34, edges, outside_nodes=20)
    assert model.transduction_.tolist() == TASTE
