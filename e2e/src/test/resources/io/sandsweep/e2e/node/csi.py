"""A CSI node plugin and its registrar, on Debian's python3-grpcio, which shares no code with the product's gRPC.

usage: csi.py NAME REGISTRATION ENDPOINT CONTROL [NODE DISKS]

A volume is the directory DISKS/HANDLE. Only a real kubelet asks for one to be mounted. The tests read
the calls from CONTROL/calls, and script the answers in CONTROL/METHOD or CONTROL/METHOD.HANDLE.
"""
import os, shutil, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory

# Only the string fields that are used, by their numbers in the specifications.
MESSAGES = {"Empty": {},
            "PluginInfo": {1: "type", 2: "name", 3: "endpoint", 4: "supported_versions"},
            "NodeInfo": {1: "node_id"},
            "StageRequest": {1: "volume_id", 3: "staging_path"},
            "PublishRequest": {1: "volume_id", 3: "staging_path", 4: "path"},
            "UnmountRequest": {1: "volume_id", 2: "path"}}
proto = descriptor_pb2.FileDescriptorProto(name="csi.proto", syntax="proto3")
for name, fields in MESSAGES.items():
    message = proto.message_type.add(name=name)
    for number, field in fields.items():
        message.field.add(name=field, number=number, type="TYPE_STRING", label="LABEL_OPTIONAL")
Empty, PluginInfo, NodeInfo, StageRequest, PublishRequest, UnmountRequest = map(
    message_factory.GetMessages([proto]).get, MESSAGES)
# capabilities {rpc {type: STAGE_UNSTAGE_VOLUME}}
CAN_STAGE = Empty.FromString(bytes.fromhex("0a040a020801"))


def is_mounted(path):
    with open("/proc/self/mountinfo") as table:
        real = os.path.realpath(path)
        return any(row.split()[4] == real for row in table)


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise OSError(result.stderr.strip())


def bind(source, path):
    if not is_mounted(path):
        Path(path).mkdir(exist_ok=True)
        run("mount", "-n", "--bind", source, path)


def unmount(path):
    if is_mounted(path):
        run("umount", "-n", path)


def main(name, registration, endpoint, control, node="", disks=""):
    def answer(method, context, *arguments):
        """Notes the call, and ends it as the first line of the method's file says. The last line stays."""
        with open(Path(control, "calls"), "a") as calls:
            print(method, *arguments, file=calls)
        script = Path(control, ".".join([method, *arguments[:1]]))
        if not script.exists():
            script = Path(control, method)
        while (lines := script.read_text().splitlines() if script.exists() else ["OK"])[0] == "HANG":
            if not context.is_active():
                context.abort(grpc.StatusCode.CANCELLED, "")
            time.sleep(0.02)
        if len(lines) > 1:
            script.write_text("\n".join(lines[1:]))
        code, _, text = lines[0].partition(" ")
        if code != "OK":
            context.abort(grpc.StatusCode[code], text)

    def info(request, context):
        answer("GetInfo", context)
        return PluginInfo(type="CSIPlugin", name=name, endpoint=endpoint, supported_versions="1.0.0")

    def unpublish(request, context):
        answer("NodeUnpublishVolume", context, request.volume_id, request.path)
        unmount(request.path)
        if not os.path.exists(request.path):
            return
        if request.volume_id.endswith("-rmdir"):
            os.rmdir(request.path)  # as most drivers do
        else:
            shutil.rmtree(request.path)  # as the hostpath and Ceph RBD drivers do

    def stage(request, context):
        answer("NodeStageVolume", context, request.volume_id, request.staging_path)
        bind(f"{disks}/{request.volume_id}", request.staging_path)

    def unstage(request, context):
        answer("NodeUnstageVolume", context, request.volume_id, request.path)
        unmount(request.path)

    def handler(request_type, body):
        def handle(request, context):
            try:
                return body(request, context) or Empty()
            except OSError as error:
                context.abort(grpc.StatusCode.INTERNAL, str(error))
        return grpc.unary_unary_rpc_method_handler(handle, request_type.FromString, lambda it: it.SerializeToString())

    def serve(socket, service, **handlers):
        server = grpc.server(ThreadPoolExecutor(16), [grpc.method_handlers_generic_handler(service, handlers)])
        # A socket's path may have only 107 bytes.
        server.add_insecure_port(f"unix:{control}/new.sock")
        server.start()
        os.rename(f"{control}/new.sock", socket)
        return server

    servers = [
        serve(endpoint, "csi.v1.Node",
              NodeGetInfo=handler(Empty, lambda *_: NodeInfo(node_id=node)),
              NodeGetCapabilities=handler(Empty, lambda *_: CAN_STAGE),
              NodeStageVolume=handler(StageRequest, stage),
              NodePublishVolume=handler(PublishRequest, lambda it, _: bind(it.staging_path, it.path)),
              NodeUnpublishVolume=handler(UnmountRequest, unpublish),
              NodeUnstageVolume=handler(UnmountRequest, unstage)),
        serve(registration, "pluginregistration.Registration",
              GetInfo=handler(Empty, info),
              NotifyRegistrationStatus=handler(Empty, lambda *_: None))]
    print("ready", file=sys.stderr, flush=True)
    servers[0].wait_for_termination(24 * 3600)  # as long as the test cluster's certificate lasts


main(*sys.argv[1:])
