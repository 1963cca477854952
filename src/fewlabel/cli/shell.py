"""A command as text that a person can paste into a shell, whatever its words hold."""

import os
import re
import shlex
import sys
from collections.abc import Sequence

from fewlabel.cli.terminal import encoding_of, escaped


def pasteable(words: Sequence[str]) -> str:
    return _for_windows(words) if sys.platform == "win32" else " ".join(map(_for_posix, words))


def _prints(text: str) -> bool:
    return escaped(text, sys.stdout) == text


def _for_posix(word: str) -> str:
    # A pasted word arrives in the terminal's encoding, which may not be that of file names.
    if _prints(word) and word.encode(encoding_of(sys.stdout)) == os.fsencode(word):
        return shlex.quote(word)
    # Every shell has printf, but drops the newlines that end its output. Most also have $'...'.
    start = word.rstrip("\n")
    octal = re.sub(rb"^-|[^\w ./=-]", lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(start))
    return f"\"$(printf '{octal.decode()}')\"" + r"$'\n'" * (len(word) - len(start))


def _for_windows(words: Sequence[str]) -> str:
    """Double quotes suit both cmd and PowerShell, unless either would change what is between them."""
    text = "\0".join(words)
    suits_both = all(map(_prints, words)) and not re.search(r'[$`"\u201c-\u201e]|%.*%|\\(?:\0|$)', text)
    bare = r"--[a-z-]+|[\w./][\w./\\:=-]*"
    quoted = [own if re.fullmatch(bare, own, re.ASCII) else f'"{_in_powershell(own)}"' for own in words]
    return " ".join(quoted) + ("" if suits_both else "  # in PowerShell")


def _in_powershell(word: str) -> str:
    def by_number(character: str) -> str:
        units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"$([char]0x{unit})" for unit in units)

    return "".join(c if _prints(c) else by_number(c) for c in re.sub(r'[$`"\u201c-\u201e]', r"`\g<0>", word))
