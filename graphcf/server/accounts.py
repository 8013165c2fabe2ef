"""Which account of this machine is calling. Linux tells any process, as in sock_diag(7)."""

import os
import socket
import struct
import sys

Address = tuple[str, int]

_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_TCP_ESTABLISHED, _TCP_LISTEN = 1, 10
_NO_COOKIE = b"\xff" * 8
_REQUEST = struct.Struct("=IHH8x BB6x 48s")  # nlmsghdr, and inet_diag_req_v2 with its sockid
_SOCKET_ID = struct.Struct("!HH 16s16s 4x 8s")
_REPLY = struct.Struct("=4xH10x xB62x I")  # nlmsg_type, idiag_state and idiag_uid


def trusted_accounts(listener: socket.socket) -> frozenset[int] | None:
    """Those who could read the server's files anyway. None if the system does not name callers."""
    if sys.platform != "linux":
        return None
    host, port = listener.getsockname()[:2]
    try:
        account = _account((host, port), (host, 0), _TCP_LISTEN)
    except OSError:  # a sandbox may have no netlink
        return None
    return None if account is None else frozenset({0, os.geteuid()})


def account_of(client: Address, server: Address) -> int | None:
    """Of the caller's end of a connection on loopback. None if the caller has hung up."""
    return _account(client, server, _TCP_ESTABLISHED)


def _account(local: Address, remote: Address, state: int) -> int | None:
    assert sys.platform == "linux"
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    hosts = (socket.inet_pton(family, host) for host, _ in (local, remote))
    which = _SOCKET_ID.pack(local[1], remote[1], *hosts, _NO_COOKIE)
    header = (_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(_REQUEST.pack(*header, family, socket.IPPROTO_TCP, which))
        kind, found, account = _REPLY.unpack_from(kernel.recv(4096))  # an error quotes the request
    return account if (kind, found) == (_SOCK_DIAG_BY_FAMILY, state) else None
