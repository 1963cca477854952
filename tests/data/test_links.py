import networkx as nx
import numpy as np
import pandas as pd
import pytest

from fewlabel.data.files.load import load_inputs
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError

SIZE = 30
GRAPH = nx.connected_watts_strogatz_graph(SIZE, 4, 0.3, seed=0)
EDGES = sorted(map(sorted, GRAPH.edges))
TABLE = "id,x\n" + "".join(f"{i},{i % 7}\n" for i in range(SIZE))


@pytest.fixture
def load(tmp_path):
    def load(edges, table=TABLE, name="e.csv", **options):
        if edges is not None:
            (tmp_path / name).write_text(edges)
        if table:
            (tmp_path / "t.csv").write_text(table)
        return load_inputs(SourceFiles(table and tmp_path / "t.csv", edges=tmp_path / name, **options), {})

    return load


def pairs(inputs):
    names = [*inputs.ids, *inputs.links.outside]
    return sorted(map(list, {tuple(sorted(int(names[int(end)]) for end in row[:2])) for row in inputs.graph}))


def lines(pattern, edges=EDGES):
    return "".join(pattern.format(a=a, b=b, n=n, few=1 + n % 5) + "\n" for n, (a, b) in enumerate(edges))


LISTS = {
    "Neo4j": ":START_ID,:TYPE,:END_ID\n" + lines("{a},KNOWS,{b}"),
    "Neo4j with id spaces": ":TYPE,:START_ID(Person),since:int,:END_ID(Person)\n"
    + lines("KNOWS,{a},{few},{b}"),
    "APOC": "_id,_start,_end,_type\n" + lines("{n},{a},{b},KNOWS"),
    "Neptune": "~id,~label,~from,~to\n" + lines("e{n},knows,{a},{b}"),
    "Gephi": "Id,Type,Source,Target,Label\n" + lines("{n},Undirected,{a},{b},"),
    "a link's own id": "id,user,friend\n" + lines("{n},{a},{b}"),
    "row numbers": ",person,contact\n" + lines("{n},{a},{b}"),
    "numbered names": "since,user_1,user_2\n" + lines("{few},{a},{b}"),
    "a type in the middle": "person,how,contact\n" + lines("{a},knows,{b}"),
    "another language": "Nr,Art,von,nach\n" + lines("{n},kennt,{a},{b}"),
    "attributes that pair up": "user,friend,x,y\n" + lines("{a},{b},{few},{few}"),
    "the ends' attributes": "source_dept_id,target_dept_id,source,target\n" + lines("{few},{few},{a},{b}"),
    "people by two names": "member,person\n" + lines("{a},{b}"),
    "NumPy's savetxt": lines("{a:.18e} {b:.18e}"),
    "triples": lines("{a}\tknows\t{b}"),
    "types last": lines("{a} {b} knows"),
    "numbered lines": lines("{n},{a},{b}"),
    "NetworkX": "\n".join(nx.generate_edgelist(GRAPH)),
    "NetworkX with commas": "\n".join(nx.generate_edgelist(GRAPH, ",")),
    "a matrix": pd.DataFrame(nx.to_numpy_array(GRAPH)).to_csv(header=False, index=False),
    "a matrix with spaces": pd.DataFrame(nx.to_numpy_array(GRAPH)).to_csv(header=False, index=False, sep=" "),
    "a matrix with a header": nx.to_pandas_adjacency(GRAPH).to_csv(index=False),
    "a matrix with ids": nx.to_pandas_adjacency(GRAPH, dtype=int).iloc[::-1].to_csv(),
    "a matrix from R": nx.to_pandas_adjacency(GRAPH, dtype=int).to_csv(index_label=False),
    "a matrix with blanks": nx.to_pandas_adjacency(GRAPH, nonedge=np.nan).to_csv(),
}


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.parametrize("table", [TABLE, None])
def test_the_ends_are_found(load, name, table):
    inputs = load(LISTS[name], table)
    assert (pairs(inputs), len(inputs.table), inputs.outside_nodes) == (EDGES, SIZE, 0)
    assert inputs.graph.shape[1] == 2 or set(inputs.graph[:, 2]) == {1}


def test_a_numpy_matrix_needs_no_ids(load, tmp_path):
    np.save(tmp_path / "e.npy", [[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    assert load(None, "x\n5\n3\n4\n", "e.npy").graph.tolist() == [[0, 1, 2], [1, 0, 2], [1, 2, 1], [2, 1, 1]]
    with pytest.raises(InputError, match="3 nodes without ids, for a table of 30"):
        load(None, name="e.npy")
    with pytest.raises(InputError, match="order of the table's rows or of their ids"):
        load(None, "id\n2\n0\n1\n", "e.npy")


def test_networkx_weights(load):
    text = "0 1 {'weight': 2}\n1 2 {}\n2 3 {'kind': 'a, b', 'weight': np.float64(0.5)}\n3 4 {'kind': 'c'}\n"
    assert load(text).graph[:, 2].tolist() == [2, 1, 0.5, 1]


def test_columns_that_could_all_be_ends_need_the_option(load):
    text = "Kunde,Ware,Menge\n" + "".join(f"{i % 30},w{i % 40},{i * 7 % 20}\n" for i in range(120))
    with pytest.raises(InputError, match="linked to 'Ware' or to 'Menge'"):
        load(text)
    assert load(text, ends="Kunde,Ware").outside_nodes == 40


def test_a_first_line_of_words(load):
    ring = "ann,bob\nbob,cy\ncy,ann\n"
    assert [len(load(top + ring, None).table) for top in ("", "user,friend\n", "Node A,Node B\n")] == [3] * 3
    with pytest.raises(InputError, match="--header 1 or --header none"):
        load("dee,eve\n" + ring, None)
    assert [len(load("dee,eve\n" + ring, None, header=given).table) for given in ("1", "none")] == [3, 5]


def seen(things=20, seed=0):
    rng = np.random.default_rng(seed)
    return [(row, thing) for row in range(SIZE) for thing in rng.choice(things, 6, replace=False)]


@pytest.mark.parametrize(
    ("header", "pattern", "options"),
    [
        ("userId,movieId,rating", "{a},{b},{few}", {}),
        ("movie_id,user_id", "{b},{a}", {}),
        ("buyer_id,product_id,quantity", "{a},{b},{few}", {}),
        ("user_id,tag,clicks", "{a},t{b},{few}", {}),
        ("paper,author", "{a},a{b}", {}),
        (":START_ID(User),:END_ID(Film)", "{a},{b}", {}),
        ("Kunde,Ware", "{a},{b}", {}),
        ("source,target", "{a},{b}", {"kinds": 2}),
    ],
)
def test_ids_of_another_kind_stay_apart_from_the_rows(load, header, pattern, options):
    inputs = load(f"{header}\n{lines(pattern, seen())}", **options)
    rows, things = np.sort(inputs.graph[:, :2], axis=1).T
    assert (len(inputs.table), inputs.outside_nodes) == (SIZE, 20)
    assert rows.tolist() == [row for row, _ in seen()] and things.min() == SIZE


def test_an_incidence_matrix_links_two_kinds(load):
    inputs = load(pd.crosstab(*map(pd.Series, zip(*seen(), strict=True))).to_csv())
    assert (inputs.outside_nodes, len(inputs.graph)) == (20, len(seen()))


@pytest.mark.parametrize(
    "text", ["patient_id,employee_id\n" + lines("{a},{b}", seen(SIZE)), lines("{a}\t{b}\t{few}", seen(60))]
)
def test_kinds_in_doubt_need_the_option(load, text):
    with pytest.raises(InputError, match="--kinds 1 or --kinds 2"):
        load(text)
    assert load(text, kinds=2).outside_nodes > load(text, kinds=1).outside_nodes


def test_a_network_of_two_kinds_has_rows_for_the_labelled_kind(load, tmp_path):
    (tmp_path / "y.csv").write_text("movieId,genre\n1,a\n2,b\n")
    inputs = load("userId,movieId\n" + lines("{a},{b}", seen()), None, labels=(tmp_path / "y.csv",))
    assert (len(inputs.table), inputs.outside_nodes) == (20, SIZE)


def test_only_outside_nodes_between_rows_are_kept(load):
    inputs = load("a,x\nx,y\ny,b\nb,c\nc,leaf\nq,r\na,\n", "id\na\nb\nc\n")
    assert inputs.links.outside.to_list() == ["x", "y"]
    assert inputs.graph.tolist() == [[0, 3], [3, 4], [4, 1], [1, 2]]
    assert "dropped 3 of 7 edges" in inputs.notes[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.txt", "\n".join(nx.generate_adjlist(GRAPH))),
        ("e.gml", "\n".join(nx.generate_gml(GRAPH))),
        ("e.csv", "id,friends\n0,1;2\n1,2;3\n"),
        ("e.csv", pd.DataFrame(EDGES).T.to_csv(header=False, index=False)),
    ],
    ids=["adjacency list", "GML", "lists in cells", "two rows"],
)
def test_other_forms_of_graph_are_refused(load, name, text):
    with pytest.raises(InputError, match="Export an edge list"):
        load(text, name=name)


def test_ends_with_two_kinds_put_the_rows_first(load):
    text = "movieId,userId\n" + lines("{b},{a}", seen(SIZE))
    with pytest.raises(InputError, match="either could be the rows"):
        load(text)
    assert load(text, kinds=2, ends="userId,movieId").graph[:, 0].tolist() == [row for row, _ in seen(SIZE)]
