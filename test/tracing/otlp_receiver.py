"""Takes OTLP over HTTP and gRPC on loopback, decodes it with OpenTelemetry's own definitions, and prints each span."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as service


def say(value):
    sys.stdout.write(json.dumps(value) + "\n")
    sys.stdout.flush()


def values_of(attributes):
    return {entry.key: getattr(entry.value, entry.value.WhichOneof("value")) for entry in attributes}


def print_spans(request, protocol):
    for group in request.resource_spans:
        for span in (span for scope in group.scope_spans for span in scope.spans):
            say({
                "name": span.name,
                "trace": span.trace_id.hex(),
                "id": span.span_id.hex(),
                "parent": span.parent_span_id.hex(),
                "failed": span.status.code == span.status.STATUS_CODE_ERROR,
                "attributes": values_of(span.attributes),
                "service": values_of(group.resource.attributes)["service.name"],
                "protocol": protocol,
            })


class OverHttp(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def chunks(self):
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size + 2)[:-2]
        self.rfile.readline()

    def do_POST(self):
        assert self.path == "/v1/traces"
        length = self.headers["Content-Length"]
        body = self.rfile.read(int(length)) if length else b"".join(self.chunks())
        print_spans(messages.ExportTraceServiceRequest.FromString(body), "http/protobuf")
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


class OverGrpc(service.TraceServiceServicer):
    def Export(self, request, context):
        print_spans(request, "grpc")
        return messages.ExportTraceServiceResponse()


http = ThreadingHTTPServer(("127.0.0.1", 0), OverHttp)
rpc = grpc.server(ThreadPoolExecutor(1))
service.add_TraceServiceServicer_to_server(OverGrpc(), rpc)
ports = {"http": http.server_port, "grpc": rpc.add_insecure_port("127.0.0.1:0")}
rpc.start()
say(ports)
http.serve_forever()
