"""The names and addresses of this machine. They come from its interfaces; nothing is connected to or looked up."""

import ipaddress
import socket

import ifaddr

EVERYWHERE = ("0.0.0.0", "::")


def interface_addresses() -> list[str]:
    return [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for card in ifaddr.get_adapters() for ip in card.ips]


def own_names(host: str) -> set[str]:
    name = socket.gethostname().lower()
    return {"localhost", "127.0.0.1", "::1", host.lower(), name, f"{name}.local", *interface_addresses()} - {
        *EVERYWHERE
    }


def reachable_at(host: str, port: int) -> list[str]:
    """What to type on a phone, best first."""
    hosts = [host]
    if host in EVERYWHERE:
        addresses = map(ipaddress.ip_address, interface_addresses())
        usable = [ip for ip in addresses if ip.version == 4 and not ip.is_loopback and not ip.is_link_local]
        hosts = [str(ip) for ip in usable] or ["127.0.0.1"]
    return [(f"[{name}]" if ":" in name else name) + ("" if port == 80 else f":{port}") for name in hosts]
