"""Connecting the ranks that `torchrun` starts, over the right network, and noticing when a machine goes."""

import os
import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import psutil
from torch import distributed
from torch.distributed.rendezvous import rendezvous

SILENT_SECONDS = 30  # A machine that answers nothing for this long is given up.
PROBES = 5


def connect_ranks() -> None:
    store, rank, size = next(rendezvous("env://"))
    if os.name != "posix":
        distributed.init_process_group("gloo", store=store, rank=rank, world_size=size)
        return
    # Left alone, gloo listens on the address of this machine's name, which on Ubuntu is 127.0.1.1.
    if interface := _interface_towards(_first_machine(store, rank, size)):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    before = _connections()
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=size)
    for descriptor in _connections() - before:
        _give_up_on_silence(descriptor)


def _first_machine(store: Any, rank: int, size: int) -> str:
    """Its address as other machines know it, or else a loopback one. It may not know that itself."""
    found = socket.getaddrinfo(os.environ["MASTER_ADDR"], None)
    store.set(f"first machine/{rank}", min(found, key=lambda each: each[0])[4][0])  # IPv4, if it has both.
    addresses = [store.get(f"first machine/{each}").decode() for each in (rank, *range(size))]
    return str(min(addresses, key=lambda address: ip_address(address).is_loopback))


def _interface_towards(address: str) -> str | None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((address, int(os.environ["MASTER_PORT"])))  # It only picks a route, and sends nothing.
        own = probe.getsockname()[0]
        for interface, addresses in psutil.net_if_addrs().items():
            if any(each.address == own for each in addresses):
                return str(interface)
    return None


def _connections() -> set[int]:
    return {link.fd for link in psutil.Process().net_connections("tcp") if link.raddr}


def _give_up_on_silence(descriptor: int) -> None:
    """gloo's own time limit cannot tell a vanished rank from one that is slow, so it has to be long.

    TCP's probes can: the other machine's kernel answers them, however busy the rank is.
    """
    pause = max(1, SILENT_SECONDS // (PROBES + 1))
    options = {
        "TCP_KEEPIDLE": pause,
        "TCP_KEEPALIVE": pause,  # macOS's name for the same.
        "TCP_KEEPINTVL": pause,
        "TCP_KEEPCNT": PROBES,
        "TCP_USER_TIMEOUT": 1000 * SILENT_SECONDS,  # No probe is sent while data waits to be acknowledged.
    }
    with socket.socket(fileno=os.dup(descriptor)) as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in options.keys() & vars(socket):
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), options[name])
