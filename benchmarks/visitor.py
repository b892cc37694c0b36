"""What a browser does on the wire, without drawing: thirty real ones would leave two cores nothing for the server."""

import asyncio
import json
import re
import time
from urllib.parse import parse_qsl

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect


class Visitor:
    """Sends widget values, reads each answer to its end, and fetches the pictures that it has not seen."""

    def __init__(self, address):
        self.host = address.removeprefix("http://")
        self.page, self.query, self.elements, self.errors = "", "", [], []
        self._messages, self._states, self._fetched = {}, {}, set()

    async def open(self, page="", query=""):
        self._socket = await connect(f"ws://{self.host}/_stcore/stream", max_size=None, compression=None, proxy=None)
        self.page, self.query = page, query
        await self._run()

    async def close(self):
        await self._socket.close()

    @property
    def address(self):
        return dict(parse_qsl(self.query))

    def find(self, kind, key):
        return next(e for element in self.elements if (e := getattr(element, kind)).id.endswith(f"-{key}"))

    def data_of(self, key):
        return json.loads(self.find("bidi_component", key).json)

    async def tell(self, key, message):
        return await self._run(self.find("bidi_component", key).id, json_value=json.dumps({"message": message}))

    async def slide(self, key, value):
        return await self._run(self.find("slider", key).id, double_array_value={"data": [value]})

    async def _run(self, widget=None, **value):
        """The seconds until the script has ended and its pictures have come."""
        start, request = time.perf_counter(), BackMsg()
        if widget:
            self._states[widget] = value
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query
        state.cached_message_hashes.extend(self._messages)
        for each, held in self._states.items():
            state.widget_states.widgets.add(id=each, **held)
        await self._socket.send(request.SerializeToString())
        self.elements, used = [], {}
        while True:
            message = ForwardMsg.FromString(await self._socket.recv())
            if message.HasField("ref_hash"):
                message = self._messages[message.ref_hash]
            if message.metadata.cacheable:
                used[message.hash] = message
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            if message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                break
        self._messages = used
        for element in self.elements:
            if element.HasField("exception") or (element.HasField("alert") and element.alert.format == 1):
                self.errors.append(element.exception.message or element.alert.body)
            for path in set(re.findall(r'"(/media/[^"]+)"', element.bidi_component.json)) - self._fetched:
                await self._fetch(path)
        return time.perf_counter() - start

    async def _fetch(self, path):
        self._fetched.add(path)
        reader, writer = await asyncio.open_connection(*self.host.split(":"))
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {self.host}\r\nConnection: close\r\n\r\n".encode())
        if not (answer := await reader.read()).startswith(b"HTTP/1.1 200"):
            self.errors.append(f"{path}: {answer[:20]}")
        writer.close()
