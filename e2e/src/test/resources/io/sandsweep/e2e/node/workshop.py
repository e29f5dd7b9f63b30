"""Makes mounts and processes in bulk. An order is a JSON array on a line; so is its answer."""
import ctypes
import json
import os
import signal
import sys

MS_BIND, MS_REC, MS_SLAVE = 0x1000, 0x4000, 0x80000
CLONE_NEWNS = 0x20000
libc = ctypes.CDLL(None, use_errno=True)


def check(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, target, kind, flags):
    check(libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None))


def bind(source, target):
    mount(source, target, None, MS_BIND | MS_REC)


def tmpfs(target):
    mount("tmpfs", target, b"tmpfs", 0)


def spawn(prepare):
    """Returns the pid of a child that has done `prepare`, and now sleeps."""
    ready, report = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            prepare()
            os.write(report, b"ok")
            signal.pause()
        except OSError as failure:
            os.write(report, str(failure).encode())
        finally:
            os._exit(1)
    os.close(report)
    with open(ready, "rb", 0) as pipe:
        answer = pipe.read(4096)
    if answer != b"ok":
        raise OSError(answer.decode())
    return pid


def hold(path):
    return spawn(lambda: os.open(path, os.O_RDONLY))


def stand(directory):
    return spawn(lambda: os.chdir(directory))


def task(cgroup):
    return spawn(lambda: os.write(os.open(cgroup + "/cgroup.procs", os.O_WRONLY), b"0"))


def unshare():
    check(libc.unshare(CLONE_NEWNS))
    mount("none", "/", None, MS_REC | MS_SLAVE)


def namespace():
    return spawn(unshare)


def container(source, target):
    return spawn(lambda: (unshare(), bind(source, target)))


def end(pid):
    os.kill(int(pid), signal.SIGKILL)
    os.waitpid(int(pid), 0)


def files(prefix, count):
    for n in range(int(count)):
        os.close(os.open(prefix + str(n), os.O_CREAT | os.O_WRONLY))


def directories(prefix, count):
    for n in range(int(count)):
        os.mkdir(prefix + str(n))


def binds(source, prefix, count):
    for n in range(int(count)):
        os.mkdir(prefix + str(n))
        bind(source, prefix + str(n))


def nest(directory, name, depth):
    os.chdir(directory)
    for _ in range(int(depth)):
        os.mkdir(name)
        os.chdir(name)
    os.chdir("/")


for line in sys.stdin:
    order, *arguments = json.loads(line)
    try:
        print(json.dumps(["ok", globals()[order](*arguments) or 0]), flush=True)
    except OSError as failure:
        print(json.dumps(["failed", str(failure)]), flush=True)
