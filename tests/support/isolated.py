"""Runs a command that must not be reachable from outside: python3 isolated.py COMMAND...

adbd gives a shell to anyone, on all addresses and on vsock, which no network namespace confines. So this insists on
a namespace that has only loopback, and denies vsock.
"""

import errno
import os
import socket
import sys

import seccomp

if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex() if name != "lo"]:
        sys.exit("this network namespace has more than loopback")
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EPERM), "socket", seccomp.Arg(0, seccomp.EQ, socket.AF_VSOCK))
    rules.load()
    try:
        socket.socket(socket.AF_VSOCK)
    except PermissionError:
        os.execvp(sys.argv[1], sys.argv[1:])
    sys.exit("vsock is not denied")
