"""A person's lines get no credit for being the same as a session's."""

from tests.why.test_lines import ASK, HUMAN, RETRY


def table(name, rows):
    return "".join(f"{name}_{number} = register_state({number})\n" for number in range(rows))


def test_a_twin_that_a_session_moved_away_from_the_sessions_own(project, agents):
    shared = "    connection.execute(LOCK_ORDERS_QUERY)\n    connection.execute(FLUSH_ORDERS_QUERY)\n"
    its_own = f"def refund_order(connection, order):\n{shared}    return order.refund_everything()\n"
    persons = f"def cancel_order(connection, order):\n{shared}    return order.cancel_everything()\n"
    agents.claude(ASK).write("a.py", its_own)
    project.write({"a.py": its_own + HUMAN + persons})
    agents.claude("Split").read("a.py").write("b.py", HUMAN + persons).edit("a.py", HUMAN + persons, "")
    (project.root / "a.py").rename(project.root / "refunds.py")
    assert agents.writers("b.py") == [None] * 7
    assert agents.writers("refunds.py") == [ASK] * 4


def test_a_block_that_a_session_moved_is_not_its_own_though_a_twin_stays(project, agents):
    project.write({"a.py": RETRY + HUMAN + RETRY.replace("with_backoff", "patiently")})
    agents.claude("Split").read("a.py").write("b.py", RETRY).edit("a.py", RETRY, "")
    assert agents.writers("b.py") == [None] * 6


def test_a_vanished_sibling_that_shares_a_long_table(project, agents):
    own, shared = table("ORDER", 20), table("COMMON", 60)
    project.write({"orders.py": shared + HUMAN})
    agents.claude(ASK).read("orders.py").edit("orders.py", HUMAN, HUMAN + own)
    agents.claude("Sibling").write("invoices.py", shared + table("INVOICE", 15))
    for name in ("orders", "invoices"):
        (project.root / f"{name}.py").rename(project.root / f"old_{name}.py")
    assert agents.writers("old_orders.py") == [None] * 63 + [ASK] * 20
    assert set(agents.writers("old_invoices.py")) == {"Sibling"}


def test_boilerplate_that_several_vanished_files_began_with(project, agents):
    opening = "from shop.codecs import Codec, register_codec\n"
    agents.claude("One").write("one.py", opening)
    agents.claude("Two").write("two.py", opening + RETRY)
    for name in ("one.py", "two.py"):
        (project.root / name).unlink()
    project.write({"three.py": opening + HUMAN})
    assert agents.why("three.py") == []
