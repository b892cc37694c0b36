"""What a browser does on the wire, without drawing: thirty real ones would leave two cores nothing for the server."""

import asyncio
import json
import re
import time
from urllib.parse import parse_qsl, urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

_MEDIA = r'"(/visitor/\w+/media/[^"]+)"'


def _payload(component):
    return component.json or component.bytes.decode()


class Visitor:
    """Sends widget values, reads each answer to its end, and fetches the pictures that it has not seen."""

    def __init__(self, address):
        self.host = address.removeprefix("http://")
        self.page, self.query, self.errors = "", "", []
        self._messages, self._states, self._fetched, self._deltas = {}, {}, set(), {}

    async def open(self, page="", query=""):
        self._socket = await connect(f"ws://{self.host}/_stcore/stream", max_size=None, compression=None, proxy=None)
        self.page, self.query = page, query
        await self._run()

    async def close(self):
        await self._socket.close()

    @property
    def address(self):
        return dict(parse_qsl(self.query))

    def _find(self, key):
        """A widget, and the fragment that it lies in."""
        for delta in self._deltas.values():
            if (widget := delta.new_element.bidi_component).id.endswith(f"-{key}"):
                return widget, delta.fragment_id
        raise LookupError(key)

    def data_of(self, key):
        return json.loads(_payload(self._find(key)[0]))

    async def tell(self, key, message):
        widget, fragment = self._find(key)
        self._states[widget.id] = {"json_value": json.dumps({"message": message})}
        return await self._run(fragment)

    async def release(self, message):
        """Lets go of a slider. Inspect asks for its thumbnails ahead of the rerun."""
        if self.page:
            return await self.tell("thresholds", message)
        start, before = time.perf_counter(), self.data_of("viewer")
        query = urlencode(before["thresholds"] | message["moved"] | {"position": before["position"]})
        body, _ = await asyncio.gather(self._fetch(f"{before['recount']}?{query}"), self.tell("thresholds", message))
        if json.loads(body) != [[each["name"], each["boxes"]] for each in self.data_of("viewer")["thumbnails"]]:
            self.errors.append(f"other thumbnails for {query}")
        return time.perf_counter() - start

    async def _run(self, fragment=""):
        """The seconds until the script has ended and its pictures have come."""
        start, request = time.perf_counter(), BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = self.page, self.query, fragment
        state.cached_message_hashes.extend(self._messages)
        for widget, value in self._states.items():
            state.widget_states.widgets.add(id=widget, **value)
        await self._socket.send(request.SerializeToString())
        elements, used = [], {}
        while True:
            message = ForwardMsg.FromString(await self._socket.recv())
            place = tuple(message.metadata.delta_path)
            if message.HasField("ref_hash"):
                message = self._messages[message.ref_hash]
            if message.metadata.cacheable:
                used[message.hash] = message
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            if message.delta.HasField("new_element"):
                self._deltas[place] = message.delta
                elements.append(message.delta.new_element)
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                break
        self._messages = used
        for element in elements:
            if element.HasField("exception") or (element.HasField("alert") and element.alert.format == 1):
                self.errors.append(element.exception.message or element.alert.body)
            for path in set(re.findall(_MEDIA, _payload(element.bidi_component))) - self._fetched:
                await self._fetch(path)
        return time.perf_counter() - start

    async def _fetch(self, path):
        self._fetched.add(path)
        reader, writer = await asyncio.open_connection(*self.host.split(":"))
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {self.host}\r\nConnection: close\r\n\r\n".encode())
        if not (answer := await reader.read()).startswith(b"HTTP/1.1 200"):
            self.errors.append(f"{path}: {answer[:20]}")
        writer.close()
        return answer.partition(b"\r\n\r\n")[2]
