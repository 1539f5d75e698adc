"""The same promises in each language, with its own suffix, with an unknown one, and with CRLF."""

import pytest

from tests.anchors.marked import follow

# The original, the same after a formatter and a comment edit, and edits as (old text, new text) in the original.
CASES = {
    "ts": (
        """
        import {get} from './http'
        «export async function load(id:string, retry = false){
            const url = `/users/${id+1}` // one user
            const user = await get(url, {'cache':'no store', retry})
            return user.roles.map(role => (role.rank+1)*2)
        }»
        export const ready = /['"]/
        """,
        """
        import { get } from "./http";

        /** Loads a user. */
        «export async function load(
          id: string,
          retry = false,
        ) {
          const url = `/users/${id + 1}`;
          const user = await get(url, {
            cache: "no store",
            retry,
          });
          return user.roles.map((role) => (role.rank + 1) * 2);
        }»
        export const ready = /['"]/;
        """,
        [("no store", "no  store"), ("(role.rank+1)*2", "role.rank+1*2"), ("}»", "    audit(user)\n        }»")],
    ),
    "go": (
        """
        package store
        import ("os"; "fmt")
        «func (s *Store) Load(name string) (string,error) {
          data,err:=os.ReadFile(name); // may be large
          if (err!=nil) { return "",fmt.Errorf("load // %s", name) }
          return string(data),nil
        }»
        """,
        """
        package store

        import (
        \t"fmt"
        \t"os"
        )

        «func (s *Store) Load(name string) (string, error) {
        \tdata, err := os.ReadFile(name)
        \tif err != nil {
        \t\treturn "", fmt.Errorf("load // %s", name)
        \t}
        \treturn string(data), nil
        }»
        """,
        [("// %s", "// %q"), ("err!=nil", "err==nil"), ("nil\n        }»", "nil\n          s.hits++\n        }»")],
    ),
    "rs": (
        """
        use std::fmt;
        use std::cell::{RefCell, Cell};
        «#[inline]
        pub fn first<'a>(text:&'a str, quote:char)->Option<&'a str>{
            match quote { '"' => text.split('"').next(), // don't trim
                _ => { None } }
        }»
        """,
        """
        use std::cell::{Cell, RefCell};
        use std::fmt;

        «#[inline]
        pub fn first<'a>(
            text: &'a str,
            quote: char,
        ) -> Option<&'a str> {
            match quote {
                '"' => {
                    text.split('"').next()
                }
                _ => None,
            }
        }»
        """,
        [(".next()", ".last()"), ("«#[inline]", "«#[must_use]\n        #[inline]"), ("split('\"')", "split(' ')")],
    ),
    "java": (
        """
        class Cart {
          «@Override
          public List<String> names(int limit) {
            /* newest first */
            if (limit < 0) throw new IllegalArgumentException("bad limit");
            return items.stream().limit(limit).toList();
          }»
        }
        """,
        """
        class Cart
        {
            «@Override
            public List<String> names(int limit)
            {
                if (limit < 0)
                    throw new IllegalArgumentException("bad limit");
                return items.stream()
                    .limit(limit)
                    .toList();
            }»
        }
        """,
        [("< 0", "<= 0"), ("bad limit", "Bad limit"), (".toList()", ".toList")],
    ),
    "py": (
        """
        # Prices.
        «def total(items, tax = 0.20):
          '''Adds up
          the items.'''
          if not items: return 0
          for item in items:
            log(u'item: %s' % item)
            count(item)
          return sum(items) * (1 + tax) + \\
              FEE»
        """,
        '''
        «def total(
            items,
            tax=0.2,
        ):
            """Adds up
            the items.
            """
            if not items:
                return 0
            for item in items:
                log("item: " "%s" % item)  # noisy
                count(item)
            return (
                sum(items) * (1 + tax)
                + FEE
            )»
        ''',
        [
            ("  count(item)", "count(item)"),
            ("item: %s", "item:%s"),
            ("FEE»", "FEE\n          done()»"),
            ("Adds", "Sums"),
        ],
    ),
    "yaml": (
        """
        name: ci
        «jobs:
          test:
            env: {TZ: 'UTC'}
            steps:
            - run: make test  # slow
              shell: bash
            timeout: 5»
        on: push
        """,
        """
        name: ci

        «jobs:
            test:
                env: { TZ: "UTC" }
                steps:
                    - run: make test
                      shell: bash
                timeout: 5»
        on: push
        """,
        [
            ("  timeout", "timeout"),
            ("make test", "make tests"),
            ("5»", "5\n            retries: 2»"),
            ("  shell", "shell"),
        ],
    ),
    "md": (
        """
        # Guide
        «## Deploys
        Deploys run *only* from the main branch, and it's
        never more than 2 a day. 不要在周五发布。

        * tag the release
        * wait for # checks»

        ## Rollbacks
        Ask first.
        """,
        """
        # Guide

        «## Deploys

        Deploys run _only_ from the main
        branch, and it's never more than 2 a day. 不要在
        周五发布。

        - tag the release
        - wait for # checks»

        ## Rollbacks

        Ask first.
        """,
        [
            ("never", "seldom"),
            ("周五", "周四"),
            ("checks»", "checks\n        * announce it»"),
            ("# checks", "# reviews"),
        ],
    ),
}
NAMES = [f"sample.{suffix}" for suffix in CASES] + [f"{suffix}.zzq" for suffix in CASES if suffix != "md"]


def case(name):
    return CASES[name.replace("sample.", "").replace(".zzq", "")]


def whole(marked):
    return marked.replace("«", "").replace("»", "")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", NAMES)
def test_formatting_and_comments_are_no_change(name, newline):
    original, formatted, _ = case(name)
    assert follow(name, original, formatted, newline).status == "ok"
    assert follow(name, formatted, original, newline).status == "ok"
    assert follow(name, whole(original), whole(formatted), newline).status == "ok"


@pytest.mark.parametrize("name", NAMES)
def test_edits_are_changes(name):
    original, _, edits = case(name)
    for old, new in edits:
        edited = original.replace(old, new)
        assert edited != original
        assert follow(name, original, edited, "\r\n").status == "changed", new
        assert follow(name, whole(original), whole(edited)).status == "changed", new


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "x = a - (b - c)", "x = a - b - c"),
        ("a.py", "x = (a,)", "x = (a)"),
        ("a.py", "f((a, b))", "f(a, b)"),
        ("a.py", "x = not (a and b)", "x = not a and b"),
        ("a.py", "x = f()", "x = f"),
        ("a.py", "x = (a if b else c).d", "x = a if b else c.d"),
        ("a.py", "x = r'\\n'", "x = '\\n'"),
        ("a.py", "x = f'{a}'", "x = '{a}'"),
        ("a.py", "x = ['a', 'b']", "x = ['a' 'b']"),
        ("a.py", "x = '# a'", "x = '# b'"),
        ("a.py", "x = a // b", "x = a // c"),
        ("a.py", "x = 1.0", "x = 1"),
        ("a.py", "x = '''a\n b'''", "x = '''a\nb'''"),
        ("a.js", "x = `${f()}`", "x = `${f}`"),
        ("a.js", "x = /a b/", "x = /ab/"),
        ("a.js", "x = a && (b || c)", "x = a && b || c"),
        ("a.c", "x = (a & b) == c;", "x = a & b == c;"),
        ("a.c", "x = 'a';", 'x = "a";'),
        ("a.c", "while (f());\ng();", "while (f())\ng();"),
        ("a.c", "#define A 1", "#define A 2"),
        ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }"),
        ("a.sh", "rm -rf /tmp/a", "rm -rf / tmp/a"),
        ("a.sh", 'echo "$a"', "echo '$a'"),
        ("a.sh", 'rm -rf "$a"/b', 'rm -rf "$a" /b'),
        ("a.sh", "rm -rf ${a}/b", "rm -rf ${a} /b"),
        ("a.sh", "rm -rf $(pwd)/b", "rm -rf $(pwd) /b"),
        ("a.sh", 'A="b" c', 'A= "b" c'),
        ("a.sh", "echo 'a''b'", "echo 'a' 'b'"),
        ("a.sh", "#!/bin/bash\nls", "#!/bin/sh\nls"),
        ("a.sh", "#!/bin/sh -e\nls", "#!/bin/sh\nls"),
        ("a.py", "#!/usr/bin/python2\nx = 1", "#!/usr/bin/python3\nx = 1"),
        ("a.tsv", "a\tb\t", "a\tb"),
        ("a.py", "x = f(\n'''a\n b'''\n)", "x = f(\n'''a\nb'''\n)"),
        ("a.py", "x = \\\n'''a\n b'''", "x = \\\n'''a\nb'''"),
        ("a.py", "'''a\n b'''.f()", "'''a\nb'''.f()"),
        ("a.css", "a .b { top: 0 }", "a.b { top: 0 }"),
        ("a.yaml", "a: '1'", "a: 1"),
        ("a.md", "Keep it < 5.", "Keep it > 5."),
        ("a.txt", "Set it to -1.", "Set it to 1."),
    ],
)
def test_small_differences_that_matter(name, one, other):
    assert follow(name, one, other).status == "changed"
    assert follow(name, f"«{one}»", f"«{other}»").status == "changed"


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.sh", 'a  "$b"   c>"$d";e|"$f"', 'a "$b" c > "$d"; e | "$f"'),
        ("a.sh", 'case $a in "b")c;; esac', 'case $a in "b") c ;; esac'),
        ("a.sh", "#!/bin/sh\n#! one\nls", "#!/bin/sh\n#! two\nls"),
        ("Dockerfile", 'CMD ["a"]', 'CMD  ["a"]'),
    ],
)
def test_small_differences_that_do_not(name, one, other):
    assert follow(name, one, other).status == "ok"
