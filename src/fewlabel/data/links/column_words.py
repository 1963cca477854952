"""What the names of an edge list's columns say."""

import re

from fewlabel.data.columns.column_names import match_columns, name_words


def _vocabulary(text: str) -> set[str]:
    return set(text.split())


def _pairs(text: str) -> list[tuple[str, str]]:
    return re.findall(r"(\w+)/(\w+)", text)


_ROLES = _pairs(
    "source/target from/to src/dst src/dest src/tgt source/destination origin/destination origin/dest "
    "citing/cited head/tail parent/child sender/receiver sender/recipient follower/followee "
    "follower/followed von/nach quelle/ziel origen/destino origem/destino origine/destination de/vers"
)
# These may as well be a link's times, places or scores.
_LOOSE_ROLES = _pairs("start/end subject/object left/right out/in u/v i/j 1/2 a/b x/y")
_ROLE_WORDS = {word for pair in _ROLES + _LOOSE_ROLES for word in pair}
_WEIGHTS = ["weight", "weights", "w", "strength", "similarity", "edge weight"]
_FILLERS = _vocabulary("id idx index key ref no nr number name node vertex uuid")
_ATTRIBUTES = _vocabulary(
    "type label kind relation relationship rel predicate interaction weight w strength similarity rating "
    "score count value amount time timestamp ts date year day week month at duration distance length cost"
)
# Another row, seen from the first: in user,friend both are users.
_RELATIONS = _vocabulary(
    "friend follow following contact neighbor neighbour other partner peer colleague coauthor manager mgr "
    "boss supervisor mentor spouse cite cited citation reference related similar linked connection next "
    "previous parent child follower followee opponent alter duplicate referrer referee mention mentioned "
    "also with met report reply retweet"
)
_PEOPLE = _vocabulary(
    "user customer person people member student patient author actor employee account reviewer player "
    "buyer seller payer payee caller callee ego fan viewer reader listener client sender recipient"
)
_THINGS = _vocabulary(
    "movie film item product book song track artist album game match video paper article document page "
    "post tag keyword word term topic genre category group course class project repo skill company shop "
    "store merchant venue place business device ip card address drug gene disease ingredient order event"
)
_SYNONYMS = [
    _vocabulary(own) for own in ("movie film video", "item product article", "paper article document page")
]


def words(name: str) -> list[str]:
    """userId, user_ids and :START_ID(User) all have the word user."""
    joined = (re.sub(r"^(\w{4,})id$", r"\1 id", word) for word in name_words(name))
    return [re.sub(r"(?<=\w\w[^su])s$", "", word) for part in joined for word in part.split()]


def nouns(name: str) -> set[str]:
    return set(words(name)) - _FILLERS


def named_ends(names: list[str], loosely: bool = False) -> list[tuple[str, str]]:
    """Pairs of columns such as source and target or, `loosely`, user_1 and user_2; the plainest first."""
    split = {name: words(name) for name in names if not is_attribute(name)}
    pairs = [
        (a, b)
        for start, end in (_LOOSE_ROLES if loosely else _ROLES)
        for a in (name for name, own in split.items() if start in own)
        for b in (name for name, own in split.items() if end in own and name != a)
        if len(start) > 1 or nouns(a) - {start} == nouns(b) - {end}
    ]
    return sorted(pairs, key=lambda pair: sum(len(nouns(n)) + ("name" in split[n]) / 2 for n in pair))


def names_nodes(name: str) -> bool:
    return bool(set(words(name)) & (_RELATIONS | _PEOPLE | _THINGS | {"id", "node"}))


def weight_column(names: list[str]) -> str | None:
    plain = [name.partition(":")[0] for name in names]  # Neo4j writes weight:float.
    return next((names[plain.index(name)] for name in match_columns(_WEIGHTS, plain) if name), None)


def is_attribute(name: str) -> bool:
    """A link's type, size or time."""
    return bool(own := words(re.sub(r"(?<=\w):[a-z]+$", "", name))) and (
        own[-1] in _ATTRIBUTES or (own[-1] == "id" and len(own) > 1 and own[-2] in ("type", "relation"))
    )


def is_own_id(name: str) -> bool:
    """A name for the link itself, or for its row."""
    return set(words(name)) <= {
        "id",
        "index",
        "key",
        "no",
        "nr",
        "row",
        "edge",
        "link",
        "rel",
        "unnamed",
        "0",
    }


def is_heading(cell: str) -> bool:
    """Words that head a column far more often than they name a node."""
    own = set(words(cell))
    return (
        bool(own)
        and max(map(len, own)) > 1
        and own <= _ROLE_WORDS | _RELATIONS | _PEOPLE | _THINGS | _FILLERS | _ATTRIBUTES
    )


def are_people(*names: str) -> bool:
    return all(nouns(name) & _PEOPLE for name in names)


def are_one_kind(first: str, second: str) -> bool | None:
    """Whether both ends are the same kind of thing; None if their names do not tell."""
    a, b = nouns(first), nouns(second)
    if any((start in a and end in b) or (start in b and end in a) for start, end in _ROLES + _LOOSE_ROLES):
        a, b = a - _ROLE_WORDS, b - _ROLE_WORDS
    a, b = ({word for word in own if len(word) > 1} for own in (a, b))
    # The last noun is the head: an order item is an item.
    things = [set([word for word in words(name) if word in _THINGS][-1:]) for name in (first, second)]
    people = a & _PEOPLE, b & _PEOPLE
    if a == b or ((a | b) & _RELATIONS and not (any(people) and any(things))) or things[0] & things[1]:
        return True
    if all(things):
        return None if any(things[0] | things[1] <= own for own in _SYNONYMS) else False
    if any(people[i] and things[1 - i] for i in (0, 1)):
        return False
    return True if a & b else None
