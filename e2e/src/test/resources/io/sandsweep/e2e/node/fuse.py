"""A read-only FUSE filesystem that misbehaves to order. It speaks the kernel's protocol itself.

usage: fuse.py MOUNT_POINT

Every directory holds a directory `dir` and a file `file`. Nothing is cached, so each lookup and
each stat is a request. Orders come on standard input, one a line, and each is answered with "ok":
`healthy`, `swallow` (read requests, answer none), or an errno's name to answer everything with.
"""

import ctypes
import errno
import os
import select
import stat
import struct
import sys

LOOKUP, FORGET, GETATTR, OPEN, READ, STATFS, RELEASE = 1, 2, 3, 14, 15, 17, 18
INIT, OPENDIR, READDIR, RELEASEDIR, INTERRUPT, BATCH_FORGET = 26, 27, 28, 29, 36, 42
HEADER = struct.Struct("=IIQQ16x")
CONTENT = b"served\n"


# Directories have odd numbers, from the root's 1. Each one's file has the next.
def children(directory):
    return {b"file": directory + 1, b"dir": directory + 2}


def mode(node):
    return stat.S_IFDIR | 0o755 if node % 2 else stat.S_IFREG | 0o644


def attributes(node):
    return struct.pack("=QQ44xII20x", node, len(CONTENT), mode(node), 1)


def serve(opcode, node, body):
    """The reply's body, or an errno."""
    if opcode == INIT:
        return struct.pack("=II12xI40x", 7, 26, 4096)
    if opcode == LOOKUP:
        child = children(node).get(body.rstrip(b"\0"))
        return struct.pack("=Q32x", child) + attributes(child) if child else errno.ENOENT
    if opcode == GETATTR:
        return bytes(16) + attributes(node)
    if opcode in (OPEN, OPENDIR):
        return bytes(16)
    if opcode in (READ, READDIR):
        offset, size = struct.unpack_from("=8xQI", body)
        if opcode == READ:
            return CONTENT[offset : offset + size]
        entries = [
            struct.pack("=QQII8s", child, index + 1, len(name), mode(child) >> 12, name)
            for index, (name, child) in enumerate(children(node).items())
        ]
        return b"".join(entries[offset:])
    if opcode == STATFS:
        return bytes(80)
    return b"" if opcode in (RELEASE, RELEASEDIR) else errno.ENOSYS


def handle(device, behaviour):
    request = os.read(device, 1 << 17)
    _, opcode, unique, node = HEADER.unpack_from(request)
    if behaviour == "swallow" or opcode in (FORGET, BATCH_FORGET, INTERRUPT):
        return
    if behaviour == "healthy":
        reply = serve(opcode, node, request[HEADER.size :])
    else:
        reply = getattr(errno, behaviour)
    error, body = (reply, b"") if isinstance(reply, int) else (0, reply)
    os.write(device, struct.pack("=IiQ", 16 + len(body), -error, unique) + body)


def main():
    device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(b"files.example.com", os.fsencode(sys.argv[1]), b"fuse.test", 0, options):
        sys.exit(f"mount: {os.strerror(ctypes.get_errno())}")
    behaviour = "healthy"
    handle(device, behaviour)
    print(os.getpid(), flush=True)
    while True:
        if sys.stdin in select.select([sys.stdin, device], [], [])[0]:
            behaviour = sys.stdin.readline().strip()
            if not behaviour:
                return
            print("ok", flush=True)
            continue
        try:
            handle(device, behaviour)
        except (BlockingIOError, FileNotFoundError):
            pass  # The caller has withdrawn its request.
        except OSError as failure:
            if failure.errno not in (errno.ENODEV, errno.ECONNABORTED):
                raise
            return  # Released, or aborted.


main()
