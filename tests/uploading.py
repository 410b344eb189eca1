"""Uploads files to the dashboard as its script does."""

import html
import re
from urllib.parse import urlencode

from serving import ADMIN

PIECE = 2**20


def uploader(server):
    """Returns a function that takes files by name, and the form's fields, and gives the reply."""
    client = server.client()
    client.post("/sign-in", data={"token": ADMIN})
    key = re.search(r'name="key" value="(.*?)"', client.get("/analyze").text)[1]

    def upload(files, form=(), key=key):
        form = dict(form)
        for number, (name, content) in enumerate(files.items()):
            form |= {f"file-{number}": name, f"bytes-{number}": len(content)}
        pieces = [f"{urlencode(form)}\n".encode()]
        # httpx copies the rest of a piece after each write, so large ones would be slow.
        pieces += [memoryview(data)[at : at + PIECE] for data in files.values() for at in range(0, len(data), PIECE)]
        headers = {"armwise-key": key, "content-length": str(sum(map(len, pieces)))}
        return client.post("/analyze", content=map(bytes, pieces), headers=headers)

    return upload


def report_in(reply):
    """The page that the user can download, or None."""
    found = re.search(r'(?s)<template id="report">(.*)</template>', reply.text)
    return found and html.unescape(found[1])
