import pytest

from tests.lsp.editor import Editor


@pytest.fixture
async def start(project):
    """Starts the real server over stdio, on the `project` fixture unless given other folders."""
    editors = []

    async def start_editor(*folders, **options):
        editors.append(Editor(project))
        await editors[-1].start(folders or [project.root], **options)
        return editors[-1]

    yield start_editor
    for editor in editors:
        await editor.stop()
    assert [told.message for editor in editors for told in editor.client.messages if "has a bug" in told.message] == []
