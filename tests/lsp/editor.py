"""An editor's side of the protocol, with lines from 1 and paths relative to the project."""

import ast
import asyncio
import re

from lsprotocol import types
from markdown_it import MarkdownIt
from pytest_lsp import client_capabilities, make_test_lsp_client

from lsp_server.uris import path_of
from tests.support import PATHLORE


def links_in(markdown):
    parser = MarkdownIt()
    parser.validateLink = lambda url: True
    return re.findall(r'<(?:a href|img src)=["]?([^" ]*)', parser.render(markdown))


class Editor:
    def __init__(self, project):
        self.root = project.root
        self.client = make_test_lsp_client()
        self.lens_refreshes = []
        self.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda *params: self.lens_refreshes.append(params))

    async def start(self, folders, encoding="utf-16", settings=None, plugin=None, under=()):
        """`under` is a command that runs the server, to limit it."""
        capabilities = client_capabilities("visual-studio-code")
        capabilities.general.position_encodings = [encoding]
        capabilities.experimental = plugin and {"pathlore": plugin}
        await self.client.start_io(*map(str, under), PATHLORE, "lsp", "--stdio", cwd=self.root.parent)
        await self.client.initialize_session(
            types.InitializeParams(
                capabilities=capabilities,
                workspace_folders=[types.WorkspaceFolder(uri=folder.as_uri(), name=folder.name) for folder in folders],
                initialization_options=settings,
            )
        )

    async def stop(self):
        await self.client.shutdown_session()
        if self.client.error:  # It then asks for no shutdown, and would wait for ever.
            self.client._server.kill()
        await self.client.stop()

    def uri(self, name):
        return (self.root / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(uri=self.uri(name))

    def open(self, name):
        text = (self.root / name).read_bytes().decode()
        item = types.TextDocumentItem(uri=self.uri(name), language_id="", version=1, text=text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(text_document=item))

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(text_document=self.document(name)))

    def type(self, name, text):
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                text_document=types.VersionedTextDocumentIdentifier(uri=self.uri(name), version=2),
                content_changes=[types.TextDocumentContentChangeWholeDocument(text=text)],
            )
        )

    def save(self, name, text):
        (self.root / name).write_bytes(text.encode())
        self.type(name, text)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(text_document=self.document(name)))

    async def hover(self, name, line, column=0):
        position = types.Position(line=line - 1, character=column)
        params = types.HoverParams(text_document=self.document(name), position=position)
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value

    async def ask(self, question, name, line, column):
        """For `definition` or `completion`."""
        kind = {"definition": types.DefinitionParams, "completion": types.CompletionParams}[question]
        params = kind(text_document=self.document(name), position=types.Position(line=line - 1, character=column))
        return await self.client.protocol.send_request_async(f"textDocument/{question}", params)

    async def command(self, name, /, **arguments):
        params = types.ExecuteCommandParams(command=f"pathlore.{name}", arguments=[arguments])
        return await self.client.workspace_execute_command_async(params)

    async def actions(self, name, first, last=None):
        """By title. With `last` the lines are selected; without, the cursor is on `first`."""
        start, end = (types.Position(line=line, character=0) for line in (first - 1, last or first - 1))
        params = types.CodeActionParams(
            text_document=self.document(name),
            range=types.Range(start=start, end=end),
            context=types.CodeActionContext(diagnostics=[]),
        )
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    async def apply(self, name, title, first, last=None):
        """Runs the command of the one action whose title starts so."""
        (action,) = [a for t, a in (await self.actions(name, first, last)).items() if t.startswith(title)]
        # lsprotocol reads any action that has a command as a bare Command, and turns that field into its repr.
        command = ast.literal_eval(action.command)
        params = types.ExecuteCommandParams(command=command["command"], arguments=command["arguments"])
        return await self.client.workspace_execute_command_async(params)

    async def page(self, command):
        """The text of the page that a command opens."""
        self.client.shown_documents.clear()
        await command
        (shown,) = await self.until(lambda: self.client.shown_documents)
        return path_of(shown.uri).read_text("utf-8")

    async def request(self, method, **params):
        return await self.client.protocol.send_request_async(method, params)

    async def told(self, *parts):
        """Waits for a message that has all these parts."""
        await self.until(lambda: any(all(part in each.message for part in parts) for each in self.client.messages))

    async def diagnostics(self, name, *codes):
        """Waits until the file has exactly these codes, and returns its diagnostics."""

        def arrived():
            found = self.client.diagnostics.get(self.uri(name))
            return found is not None and sorted(diagnostic.code for diagnostic in found) == sorted(codes)

        await self.until(arrived)
        return self.client.diagnostics[self.uri(name)]

    async def until(self, condition):
        for _ in range(5000):
            if result := condition():
                return result
            await asyncio.sleep(0.02)
        raise AssertionError(f"never happened; diagnostics: {self.client.diagnostics}, {self.client.messages}")
