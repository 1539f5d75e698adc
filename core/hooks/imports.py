"""Imports libraries without the modules that they import and never use here. That is a fifth of a hook's time."""

import os
import sys
from _thread import RLock
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any


def import_msgspec() -> None:
    """It does without typing_extensions where that cannot be imported, which is what None means."""
    # The system's name is all that uuid, which msgspec imports, wants of `platform`.
    platform = _Deferred("platform", system=lambda: os.uname().sysname) if os.name == "posix" else _Deferred("platform")
    unused = {f"msgspec.{name}": _Deferred(f"msgspec.{name}") for name in ("_json_schema", "inspect", "toml", "yaml")}
    _import("msgspec", {**unused, "platform": platform, "typing_extensions": None})


def import_regex() -> None:
    """It asks for the locale's encoding only as a key of its cache."""
    locale = _Deferred("locale", getpreferredencoding=lambda *_: "utf-8")
    _import("regex", {"locale": locale, "threading": _Deferred("threading", RLock=RLock)})


class _Deferred(ModuleType):
    """Hands out a module's functions, and imports it when one is called, unless that one was given here."""

    def __init__(self, name: str, **given: Callable[..., Any]) -> None:
        super().__init__(name)
        vars(self).update(given)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)

        def call(*arguments: Any, **options: Any) -> Any:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
            return getattr(import_module(self.__name__), name)(*arguments, **options)

        return call


def _import(library: str, stand_ins: dict[str, Any]) -> None:
    stand_ins = {name: stand_in for name, stand_in in stand_ins.items() if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        import_module(library)
    finally:
        for name, stand_in in stand_ins.items():
            if name in sys.modules and sys.modules[name] is stand_in:
                del sys.modules[name]
