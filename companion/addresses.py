"""The names and addresses of this machine. They come from its interfaces; nothing is connected to or looked up."""

import ipaddress
import re
import socket

import ifaddr

EVERYWHERE = ("0.0.0.0", "::")
# Where home routers put the names of their devices. Nobody else can have a name in one of these.
HOME_DOMAINS = ("local", "lan", "home", "home.arpa", "localdomain", "internal", "station", "fritz.box", "speedport.ip")


def interface_addresses() -> list[str]:
    return [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for card in ifaddr.get_adapters() for ip in card.ips]


def own_names(host: str) -> set[str]:
    name = socket.gethostname().lower()
    return {"localhost", "127.0.0.1", "::1", host.lower(), name, *interface_addresses()} - {*EVERYWHERE}


def is_own_name(name: str, names: set[str]) -> bool:
    """A second Pi of the same name is given a number."""
    own, domains = re.escape(socket.gethostname().lower().partition(".")[0]), "|".join(map(re.escape, HOME_DOMAINS))
    return name in names or bool(re.fullmatch(rf"{own}(-\d+)?(\.({domains}))?", name))


def reachable_at(host: str, port: int) -> list[str]:
    """What to type on a phone, best first. With no network there is nothing."""
    hosts = [host]
    if host in EVERYWHERE:
        addresses = map(ipaddress.ip_address, interface_addresses())
        usable = [ip for ip in addresses if ip.version == 4 and not ip.is_loopback and not ip.is_link_local]
        hosts = [str(ip) for ip in usable]
    return [(f"[{name}]" if ":" in name else name) + ("" if port == 80 else f":{port}") for name in hosts]
