from tests.compatibility.interface import present, promised


def test_nothing_that_was_released_is_gone_and_all_that_is_new_is_recorded():
    offered = present()
    assert sorted(promised() - offered) == [], "these were released, and programs may rely on them"
    assert sorted(offered - promised()) == [], "these are new: `make reference` promises them for good"
