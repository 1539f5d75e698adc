"""A language client that does next to nothing, so that the time of a request is the server's."""

import json
import os
from contextlib import ExitStack, contextmanager

from tests.benchmarks.harness.product import Process


class Editor(Process):
    def __init__(self, product, env=None):
        super().__init__(product, [product.program, "lsp"], env)
        self.product, self.diagnostics, self._last_id = product, {}, 0
        folder = {"uri": product.root.as_uri(), "name": "project"}
        capabilities = {"textDocument": {"hover": {"contentFormat": ["markdown"]}, "publishDiagnostics": {}}}
        start = {"processId": os.getpid(), "rootUri": folder["uri"], "workspaceFolders": [folder]}
        self._request("initialize", {**start, "capabilities": capabilities})
        self._send(method="initialized", params={})

    def uri(self, name):
        return (self.product.root / name).as_uri()

    def open(self, name):
        document = {"uri": self.uri(name), "languageId": "", "version": 1, "text": self.product.read(name)}
        self._send(method="textDocument/didOpen", params={"textDocument": document})

    def hover(self, name, line):
        """The hover at the start of a 1-based line, or "" when there is none."""
        place = {"textDocument": {"uri": self.uri(name)}, "position": {"line": line - 1, "character": 0}}
        answer = self._request("textDocument/hover", place)
        return answer["contents"]["value"] if answer else ""

    def command(self, name, **arguments):
        return self._request("workspace/executeCommand", {"command": f"pathlore.{name}", "arguments": [arguments]})

    def _request(self, method, params):
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        while "method" in (message := self._receive()):
            if message["method"] == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif "id" in message:
                self._send(id=message["id"], result=None)
        assert "error" not in message, f"{method} failed: {message['error']['message']}"
        return message["result"]

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stdin.flush()

    def _receive(self):
        length = 0
        while line := self.stdout.readline().strip():
            if line.lower().startswith(b"content-length"):
                length = int(line.split(b":")[1])
        assert length, f"the language server ended: {self.complaints()}"
        return json.loads(self.stdout.read(length))


@contextmanager
def editors_on(products, env=None):
    with ExitStack() as stack:
        yield [stack.enter_context(Editor(product, env)) for product in products]


def peak_memory(editors):
    return [editor.sample().megabytes for editor in editors]
