"""Comment and string syntax, by file name. Anchors record these names, so a name keeps its meaning."""

import re
from pathlib import Path
from typing import Literal

import msgspec


class Syntax(msgspec.Struct, frozen=True):
    """Every pattern starts with a literal character, which lets `re` skip quickly over the text between."""

    comments: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()
    layout: Literal["free", "colon", "indent", "yaml", "prose", "comment"] = "free"
    """What indentation means: nothing, the extent of a block opened by a colon, or nesting on every line."""
    word: str = r"[\w$]+"
    """A run of characters that white space would split into two tokens."""
    quote_matters: str | None = None
    """Matches the strings in which the kind of quote changes the meaning."""
    optional_semicolons: bool = False
    lists_in_parentheses: bool = False
    """Parentheses and commas are never decoration, as in Lisp or a shell."""


def syntax_name(path: Path, text: str) -> str:
    name = path.name.lower()
    return _BY_NAME.get(name) or _BY_SUFFIX.get(name.rpartition(".")[2] if "." in name else "") or _guess(text)


# An escaped quote opens nothing; without that rule, one unclosed string would be searched again from each of them.
_DOUBLE = r'"(?<!\\")[^"\\\n]*+(?:\\[\s\S][^"\\\n]*+)*+"'
_SINGLE = r"'(?<!\\')[^'\\\n]*+(?:\\[\s\S][^'\\\n]*+)*+'"
_LONG_DOUBLE = r'"(?<!\\")[^"\\]*+(?:\\[\s\S][^"\\]*+)*+"'
_TRIPLE = (
    r'"""(?<!\\""")[^"\\]*+(?:(?:\\[\s\S]|"(?!""))[^"\\]*+)*+"""',
    r"'''(?<!\\''')[^'\\]*+(?:(?:\\[\s\S]|'(?!''))[^'\\]*+)*+'''",
)
# After a letter, a single quote is an apostrophe or a prime.
_SINGLE_APART = r"'(?<!\w')" + _SINGLE[1:]
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_RUST_RAW = (r'"(?<=r##")[\s\S]*?(?:"(?=##)|\Z)', r'"(?<=r#")[\s\S]*?(?:"(?=#)|\Z)', r'"(?<=\Wr")[^"]*+"')
_RAW_BACKTICK = r"`[^`]*+`"
_PLAIN_TEMPLATE = r"`(?:[^`\\]|\\[\s\S])*+`"
_TEMPLATE = rf"`(?<!\\`)(?:[^`\\$]++|\\[\s\S]|\$\{{(?:[^`{{}}]++|\{{[^{{}}]*+\}}|{_PLAIN_TEMPLATE})*+\}}|\$)*+`"
_REGEX = (
    r"/(?:(?<=[(,=:\[!&|?\n\t]/)|(?<=[(,=:&|?> ] /)|(?<=return /))"
    r"(?![*/> ])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,100}+\]){1,400}+/"
)

_HASH = r"#.*"
_HASH_APART = r"#(?<!\S#).*"
_SLASHES = r"//.*"
# An unclosed comment runs to the end, as it does for a compiler; looking for an end again and again would be slow.
_STARS = r"/\*[\s\S]*?(?:\*/|\Z)"
_MARKUP = r"<!--[\s\S]*?(?:-->|\Z)"
_C_COMMENTS = (_SLASHES, _STARS)
_ALWAYS = ""
_INTERPOLATES = r"[$\\`]|#\{"

SYNTAXES = {
    "python": Syntax((_HASH,), (*_TRIPLE, _DOUBLE, _SINGLE), "colon", optional_semicolons=True),
    "script": Syntax(
        (r"//(?<!https://)(?<!http://).*", _STARS, _MARKUP),
        (_DOUBLE, r"'(?:(?<!\w')|(?<=from')|(?<=case')|(?<=return'))" + _SINGLE[1:], _TEMPLATE, _REGEX),
        optional_semicolons=True,
    ),
    "c": Syntax(_C_COMMENTS, (_TRIPLE[0], _DOUBLE, _CHARACTER), quote_matters=_ALWAYS),
    "go": Syntax(_C_COMMENTS, (_DOUBLE, _CHARACTER, _RAW_BACKTICK), quote_matters=_ALWAYS, optional_semicolons=True),
    "rust": Syntax(
        _C_COMMENTS,
        (*_RUST_RAW, _LONG_DOUBLE, _CHARACTER),
        quote_matters=_ALWAYS,
    ),
    "braces": Syntax(
        (r"//(?<!://).*", r"/\*(?<![\w.*]/\*)" + _STARS[3:], r"#(?<!\S#)(?!\S).*"),
        (*_TRIPLE, _DOUBLE, _SINGLE_APART, _RAW_BACKTICK),
        optional_semicolons=True,
    ),
    "php": Syntax((*_C_COMMENTS, r"#(?!\[).*"), (_DOUBLE, _SINGLE), quote_matters=_INTERPOLATES),
    "css": Syntax((r"//(?<![^\s;{}]//).*", _STARS), (_DOUBLE, _SINGLE), word=r"[\w.#%@$&-]+", optional_semicolons=True),
    "hash": Syntax((r"#(?<![$?]#)(?!\{).*",), (*_TRIPLE, _DOUBLE, _SINGLE_APART), quote_matters=_INTERPOLATES),
    "shell": Syntax(
        (_HASH_APART,),
        (_DOUBLE, r"'[^'\n]*+'"),
        word=r"[^\s;|&<>(){}\\\0\1]+",
        quote_matters=_INTERPOLATES,
        optional_semicolons=True,
        lists_in_parentheses=True,
    ),
    "yaml": Syntax(
        (_HASH_APART,),
        (r'"(?<![^\s\[{,:]")' + _DOUBLE[1:], r"'(?<![^\s\[{,:]')(?:[^'\n]|'')*+'"),
        "yaml",
        word=r"[^\s,:\[\]{}()\0\1]+",
        quote_matters=r"\\[^\"]",
        lists_in_parentheses=True,
    ),
    "ini": Syntax((_HASH_APART, r";(?<![^\n];).*"), (_DOUBLE,), word=r"[^\s=:,\0\1]+", lists_in_parentheses=True),
    "sql": Syntax((r"--.*", _STARS), (r"'[^']*+'", _DOUBLE), quote_matters=_ALWAYS),
    "lua": Syntax(
        (r"--\[=*\[[\s\S]*?(?:\]=*\]|\Z)", r"--.*"),
        (_DOUBLE, _SINGLE, r"\[\[[\s\S]*?(?:\]\]|\Z)"),
        optional_semicolons=True,
    ),
    "haskell": Syntax(
        (r"--(?![>|]\S).*", r"\{-(?!#)[\s\S]*?(?:-\}|\Z)"),
        (_DOUBLE, _CHARACTER),
        "indent",
        quote_matters=_ALWAYS,
        lists_in_parentheses=True,
    ),
    "offside": Syntax((_SLASHES, r"#(?<!\S#)(?!\S).*"), (*_TRIPLE, _DOUBLE, _SINGLE_APART), "indent"),
    "ml": Syntax((r"\(\*(?!\))[\s\S]*?(?:\*\)|\Z)",), (_DOUBLE, _CHARACTER), lists_in_parentheses=True),
    "lisp": Syntax((r";(?<!\\;).*",), (_LONG_DOUBLE,), word=r"[^\s()\[\]{}\0\1]+", lists_in_parentheses=True),
    "percent": Syntax((r"%(?<!\\%).*",), (_DOUBLE,), lists_in_parentheses=True),
    "markup": Syntax((_MARKUP,), (r'"(?<==")[^"]*+"', r"'(?<==')[^']*+'"), lists_in_parentheses=True),
    "table": Syntax(word=r".+", lists_in_parentheses=True),
    "plain": Syntax(
        (r"#(?<!\S#)(?!\S).*", r"//(?<!\S//).*", r"/\*(?<!\S/\*)" + _STARS[3:]),
        (*_TRIPLE, _DOUBLE, _SINGLE_APART),
        "indent",
    ),
    "prose": Syntax(layout="prose"),
    "comment": Syntax(layout="comment"),
}

_SUFFIXES = {
    "python": "py pyi pyw pyx pxd bzl star gd mojo",
    "script": "js jsx mjs cjs ts tsx mts cts json jsonc json5 vue svelte astro",
    "c": "c h cc cpp cxx hh hpp hxx cu cs java zig glsl hlsl",
    "go": "go kt kts scala swift",
    "rust": "rs",
    "braces": "dart groovy gradle proto sol tf tfvars hcl jsonnet",
    "php": "php",
    "css": "css scss less",
    "hash": "rb rake gemspec ex exs jl r pl pm cr toml nix cmake graphql gql ps1",
    "shell": "sh bash zsh fish ksh mk dockerfile gitignore gitattributes dockerignore env",
    "yaml": "yaml yml",
    "ini": "ini cfg properties editorconfig",
    "sql": "sql",
    "lua": "lua",
    "haskell": "hs elm purs",
    "offside": "fs fsx nim coffee sass styl pug",
    "ml": "ml mli",
    "lisp": "lisp el clj cljs cljc edn scm rkt",
    "percent": "erl hrl tex sty",
    "markup": "html htm xhtml xml svg xsl xsd csproj plist",
    "table": "csv tsv diff patch",
    "prose": "md markdown mdx mdc txt text rst adoc asciidoc org",
}
_NAMES = {
    "prose": "readme license licence copying notice authors changelog changes news todo",
    "shell": "makefile gnumakefile dockerfile containerfile justfile requirements.txt",
    "hash": "gemfile rakefile cmakelists.txt",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_NAME = {file: name for name, files in _NAMES.items() for file in files.split()}

# For an unknown suffix, each line votes for the family whose comments or block openers it shows.
_HABITS = {
    "python": r"^[ \t]*# |^[ \t]*(?:\"\"\"|''')|^[ \t]*(?:\w+ .*|else|try|\).*):$|^(?:from \S+ )?import [\w., ]+$",
    "braces": r"^[ \t]*(?://|/\*)|\) ?\{$|;$",
    "lua": r"^[ \t]*-- ",
    "lisp": r"^[ \t]*;|^\(def",
    "percent": r"^[ \t]*%+ ",
    "markup": r"^[ \t]*<[!/\w].*>$",
    "yaml": r"^[ \t]*(?:- )?[\w-]+:(?: [^,;(=\n]*)?$",
}
_BRACE_SIGNS = {
    "rust": r"^[ \t]*(?:(?:pub )?fn \w+[(<]|use \w+::|impl[ <])",
    "go": r"^func [\w(]",
    "script": r"^[ \t]*(?:import .* from ['\"]|export (?:default|const|function|class) |module\.exports\b)",
}
_GUESS_FROM_CHARACTERS = 16_000


def _guess(text: str) -> str:
    if re.match(r"#!.*\b(?:ba|z|k|da)?sh\b", text):
        return "shell"
    sample = text[:_GUESS_FROM_CHARACTERS]
    votes = {name: len(re.findall(habit, sample, re.MULTILINE)) for name, habit in _HABITS.items()}
    best = max(votes, key=votes.__getitem__)
    if best == "braces":
        return next((name for name, sign in _BRACE_SIGNS.items() if re.search(sign, sample, re.MULTILINE)), best)
    return best if votes[best] else "plain"
