"""Standard input with a limit on one message, which pygls would otherwise hold several times over."""

import io
import json
import sys

MAX_MESSAGE_BYTES = 32 * 2**20
TOO_LARGE = "pathlore/tooLarge"


class LimitedStdin(io.BufferedReader):
    """pygls reads each body with one `read`. One past the limit is skipped, and arrives as a TOO_LARGE notification."""

    def __init__(self) -> None:
        super().__init__(io.FileIO(sys.stdin.fileno(), closefd=False))

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size <= MAX_MESSAGE_BYTES:
            return super().read(size)
        while size and (skipped := super().read(min(size, 2**20))):
            size -= len(skipped)
        return json.dumps({"jsonrpc": "2.0", "method": TOO_LARGE, "params": {}}).encode()
