"""What the names of an edge list's columns say."""

import re

from fewlabel.data.columns.names import match_columns, name_words


def _vocabulary(text: str) -> set[str]:
    return set(text.split())


_ROLES = re.findall(
    r"(\w+)/(\w+)",
    "source/target from/to src/dst src/dest src/tgt start/end source/destination origin/destination "
    "origin/dest citing/cited head/tail subject/object parent/child left/right out/in sender/receiver "
    "sender/recipient follower/followee follower/followed u/v i/j 1/2 a/b x/y",
)
_ROLE_WORDS = {word for pair in _ROLES for word in pair}
_WEIGHTS = ["weight", "weights", "w", "strength", "similarity", "edge weight"]
_FILLERS = _vocabulary("id idx index key no nr number name node vertex uuid")
_ATTRIBUTES = _vocabulary(
    "type label kind relation relationship rel predicate interaction weight w strength similarity rating "
    "score count value amount time timestamp ts date year day week month at duration distance length cost"
)
# Another row, seen from the first: in user,friend both are users.
_RELATIONS = _vocabulary(
    "friend follow following contact neighbor neighbour other partner peer colleague coauthor manager boss "
    "supervisor mentor spouse cite citation reference ref related similar link linked connection next "
    "previous buyer seller payer payee caller callee ego alter duplicate match referrer referee"
)
_THINGS = _vocabulary(
    "user customer person people member student patient author actor employee account reviewer movie film "
    "item product book song track artist album game video paper article document page post tag keyword "
    "word term topic genre category group course class project repo skill company shop store merchant "
    "venue place business device ip card address email phone drug gene disease ingredient order"
)


def words(name: str) -> list[str]:
    """userId, user_ids and :START_ID(User) all have the word user."""
    joined = (re.sub(r"^(\w{4,})id$", r"\1 id", word) for word in name_words(name))
    return [re.sub(r"(?<=\w\w[^su])s$", "", word) for part in joined for word in part.split()]


def nouns(name: str) -> set[str]:
    return set(words(name)) - _FILLERS


def named_ends(names: list[str]) -> tuple[str, str] | None:
    """Two columns whose names make a pair, as source and target do, or user_1 and user_2."""
    split = {name: words(name) for name in names if not is_attribute(name)}
    for start, end in _ROLES:
        pairs = [
            (a, b)
            for a in (name for name, own in split.items() if start in own)
            for b in (name for name, own in split.items() if end in own and name != a)
            if len(start) > 2 or nouns(a) - {start} == nouns(b) - {end}
        ]
        if pairs:  # source_id is likelier to hold the ids than source_name.
            return max(pairs, key=lambda pair: sum(("id" in split[n]) - ("name" in split[n]) for n in pair))
    return None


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
        and own <= _ROLE_WORDS | _RELATIONS | _THINGS | _FILLERS | _ATTRIBUTES
    )


def are_one_kind(first: str, second: str) -> bool | None:
    """Whether both ends are the same kind of thing; None if their names do not tell."""
    a, b = nouns(first), nouns(second)
    things = a & _THINGS, b & _THINGS
    if all(things) and not things[0] & things[1] and not (a | b) & _RELATIONS:
        return False
    if not a or not b or a & b or (a | b) & (_RELATIONS | _ROLE_WORDS):
        return True
    return None
