"""The stored spelling of a path on a disk that ignores letter case or the form of accents, as macOS's does."""

import os
from pathlib import Path
from typing import Literal


def as_stored(path: str, known: str) -> Path:
    """Mends a real path from its last name up, as far as the `known` folder or a disk that tells spellings apart."""
    names = []
    while path != known and os.path.basename(path):
        folder, name = os.path.split(path)
        if (others := _other_spellings(name)) and _exists(folder, name):
            if not any(_exists(folder, other) for other in others):
                break
            name = _stored_name(folder, name)
        names.append(name)
        path = folder
    return Path(path, *reversed(names))


def _other_spellings(name: str) -> set[str]:
    forms = () if name.isascii() else (_normal("NFC", name), _normal("NFD", name))
    return {name.swapcase(), *forms} - {name}


def _stored_name(folder: str, name: str) -> str:
    try:
        entries = os.listdir(folder)
    except OSError:
        return name
    if name not in entries:
        wanted = _normal("NFD", name).casefold()
        name = next((entry for entry in entries if _normal("NFD", entry).casefold() == wanted), name)
    # Git on macOS composes too, so this is the name that a team's other systems have.
    composed = _normal("NFC", name)
    return composed if composed not in entries and _exists(folder, composed) else name


def _normal(form: Literal["NFC", "NFD"], name: str) -> str:
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize(form, name)


def _exists(folder: str, name: str) -> bool:
    return os.access(os.path.join(folder, name), os.F_OK)
