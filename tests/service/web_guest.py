"""The bare client again, speaking Connect's JSON over HTTP as `curl` would."""

import http.client
import json
import struct
from contextlib import closing
from urllib.parse import urlsplit

import grpc
from google.protobuf import json_format, message_factory

from referee.v1 import event_pb2, referee_pb2, search_pb2
from tests.service.guest import PATIENCE, Guest

METHODS = {
    method.name: method
    for module in (referee_pb2, search_pb2, event_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def path_of(method):
    return f"/{METHODS[method].containing_service.full_name}/{method}"


def enveloped(data):
    return struct.pack(">BI", 0, len(data)) + data


def next_envelope(response):
    """Whether it ends the stream, and what it holds."""
    flags, size = struct.unpack(">BI", response.read(5))
    return bool(flags & 2), response.read(size)


class Refused(grpc.RpcError):
    def __init__(self, error):
        self.error = error

    def code(self):
        return grpc.StatusCode[self.error["code"].upper()]

    def details(self):
        return self.error["message"]


class WebGuest(Guest):
    def __init__(self, url, tls=None, **headers):
        self.url, self._tls = urlsplit(url), tls
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def __exit__(self, *_):
        pass

    def send(self, verb, path, body=None, **headers):
        """The response, which is the caller's to close."""
        if self._tls:
            connection = http.client.HTTPSConnection(self.url.netloc, timeout=PATIENCE, context=self._tls)
        else:
            connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE)
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(verb, path, body, self.headers | given)
        response = connection.getresponse()
        # The response has a file of its own on the socket, which keeps that open.
        if connection.sock:
            connection.sock.close()
        return response

    def fetch(self, verb, path, body=None, **headers):
        with closing(self.send(verb, path, body, **headers)) as response:
            return response.status, response.headers, response.read()

    def call(self, method, **fields):
        described = METHODS[method]
        asked, answer = map(message_factory.GetMessageClass, (described.input_type, described.output_type))
        body = json_format.MessageToJson(asked(**fields)).encode()
        if described.server_streaming:
            return (json_format.Parse(data, answer()) for data in self._stream(method, body))
        status, _, data = self.fetch("POST", path_of(method), body, content_type="application/json")
        if status != 200:
            raise Refused(json.loads(data))
        return json_format.Parse(data, answer())

    def _stream(self, method, body):
        sent = self.send("POST", path_of(method), enveloped(body), content_type="application/connect+json")
        with closing(sent) as response:
            while not (envelope := next_envelope(response))[0]:
                yield envelope[1]
        if error := json.loads(envelope[1]).get("error"):
            raise Refused(error)
