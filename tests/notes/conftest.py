import pytest


@pytest.fixture
def store(project, home):
    """Where the personal notes will be, for a project with one file."""
    project.write({"a.py": "one = 1\ntwo = 2\n"})
    return home / "pathlore/data/notes.db"
