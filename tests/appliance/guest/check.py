"""Runs in the guest at each boot, and acts as the family does. Its other two radios are a phone and a home router."""

import hashlib
import json
import re
import subprocess
import sys
import time
from pathlib import Path

CARD, BOX = Path("/boot/firmware"), Path("/var/lib/tabletop-companion/box")
HOME, PASSWORD = "-a \"b\" 'c' $(d);e", "--p 'w' \"d\" $HOME\\ "
ON_THE_HOTSPOT, JAR = "10.42.0.1", "/run/cookies"


def run(*command, on=None, check=True):
    inside = ["ip", "netns", "exec", on] if on else []
    done = subprocess.run([*inside, *command], capture_output=True, text=True, errors="replace")
    assert not (check and done.returncode), (command, done.stdout, done.stderr)
    return done.stdout


def until(what, happened, seconds=1500):
    began = time.monotonic()
    while not (result := happened()):
        assert time.monotonic() - began < seconds, f"never: {what}"
        time.sleep(3)
    print(f"CHECKED {what} ({time.monotonic():.0f} s after boot)", flush=True)
    return result


def on_the_card(name):
    return (CARD / name).read_text() if (CARD / name).exists() else ""


def fetch(host, path, body=None):
    """From the phone: the status, and the answer."""
    client = """if 1:
        import http.client, json, pathlib, sys
        host, path, body, jar = *sys.argv[1:4], pathlib.Path(sys.argv[4] + sys.argv[1])
        connection = http.client.HTTPConnection(host, timeout=120)
        cookie = {"Cookie": jar.read_text()} if jar.exists() else {}
        connection.request("GET" if body == "null" else "POST", path, None if body == "null" else body, cookie)
        answer = connection.getresponse()
        if given := answer.getheader("set-cookie"):
            jar.write_text(given.partition(";")[0])
        print(json.dumps([answer.status, answer.read().decode()]))"""
    told = run(sys.executable, "-S", "-c", client, host, path, json.dumps(body), JAR, on="phone", check=False)
    return json.loads(told) if told else (0, "")


def join(name, password):
    key = hashlib.pbkdf2_hmac("sha1", password.encode(), name.encode(), 4096, 32).hex()
    Path("/run/phone.conf").write_text(f"network={{\nssid={name.encode().hex()}\npsk={key}\n}}\n")
    if Path("/run/phone.pid").exists():
        run("kill", Path("/run/phone.pid").read_text().strip(), check=False)
        time.sleep(2)
    run("wpa_supplicant", "-B", "-i", "wlan1", "-c", "/run/phone.conf", "-P", "/run/phone.pid", on="phone")
    run("ip", "address", "flush", "wlan1", on="phone")

    def has_a_lease():
        run("udhcpc", "-i", "wlan1", "-n", "-q", "-t", "3", on="phone", check=False)
        return "inet " in run("ip", "address", "show", "wlan1", on="phone")

    until(f"the phone is on {name}", has_a_lease)


def pair(host):
    until("an unpaired phone sees nothing", lambda: fetch(host, "/api/state")[0] == 401)
    code = json.loads((BOX / "access.json").read_text())["code"]
    until("the code is on the card", lambda: code in on_the_card("companion.txt"))
    assert fetch(host, "/pair?by=code", {"code": code})[0] == 200
    until("the phone is paired, and has the page", lambda: 'id="wifi"' in fetch(host, "/")[1])


def is_up(profile):
    return re.search(
        rf"^activated:{profile}", run("nmcli", "-t", "-f", "STATE,NAME", "connection", "show", "--active"), re.M
    )


def move(host, password):
    chosen = {"name": HOME, "password": password, "country": "DE"}
    assert (answer := fetch(host, "/api/network", chosen))[0] == 200, answer


def refusals():
    return run("journalctl", "-b", "-u", "companion", "-o", "cat").count("I could not join")


def start_the_router():
    settings = f"interface=wlan2\nssid2={HOME.encode().hex()}\nchannel=1\n"
    settings += f"wpa=2\nrsn_pairwise=CCMP\nwpa_passphrase={PASSWORD}\n"
    Path("/run/home.conf").write_text(settings)
    run("hostapd", "-B", "/run/home.conf", on="home")
    run("ip", "address", "add", "192.168.77.1/24", "dev", "wlan2", on="home")
    leases = (
        "--dhcp-range=192.168.77.10,192.168.77.50",
        "--dhcp-leasefile=/run/home.leases",
        "--pid-file=/run/home.pid",
    )
    run("dnsmasq", "--conf-file=/dev/null", "--port=0", "--no-ping", *leases, on="home")


def family_files():
    return {str(path): path.read_bytes().hex() for name in ("settings.toml", "phones.json") for path in [BOX / name]}


def first_boot():
    until("it is installed unattended", lambda: "is installed and running" in on_the_card("companion-install.txt"))
    assert Path("/var/log/tones").read_text().split()[:2] == ["1047", "1568"]
    until("the hotspot is open", lambda: is_up("companion-hotspot"))
    note = until("its name and password are on the card", lambda: on_the_card("companion.txt"))
    name, password = re.search(r"my own: (\S+)", note)[1], re.search(r"password: (\d+)", note)[1]
    until("they are said", lambda: "my own Wi-Fi" in run("journalctl", "-b", "-u", "companion", "-o", "cat"))
    join(name, password)
    pair(ON_THE_HOTSPOT)
    assert HOME in json.loads(fetch(ON_THE_HOTSPOT, "/api/network")[1])["networks"]
    assert fetch(ON_THE_HOTSPOT, "/api/settings", {"names": ["Zoë"]})[0] == 200
    move(ON_THE_HOTSPOT, "a wrong password")
    until("a wrong password brings the hotspot back", lambda: refusals() == 1 and is_up("companion-hotspot"))
    join(name, password)
    until("the page says why", lambda: "could not join" in fetch(ON_THE_HOTSPOT, "/api/state")[1])
    move(ON_THE_HOTSPOT, PASSWORD)
    until("the page has moved it to the home network", lambda: is_up("companion-wifi-"))
    address = until(
        "its new address is on the card", lambda: re.search(r"192\.168\.77\.\d+", on_the_card("companion.txt"))
    )[0]
    until("the country is set, and power saving is off", lambda: "country DE" in run("iw", "reg", "get"))
    assert "off" in run("iw", "wlan0", "get", "power_save")
    join(HOME, PASSWORD)
    pair(address)
    move(address, "another wrong one")
    until("a wrong password brings the home network back", lambda: refusals() == 2 and is_up("companion-wifi-"))
    Path("/root/before.json").write_text(json.dumps(family_files()))


def after_a_boot(outcome, version):
    until(outcome, lambda: outcome in on_the_card("companion-install.txt"))
    assert (
        run("dpkg-query", "-W", "-f", "${db:Status-Status} ${Version}", "tabletop-companion") == f"installed {version}"
    )
    assert run("systemctl", "is-active", "companion") == "active\n"
    until("the box is as it was", lambda: family_files() == json.loads(Path("/root/before.json").read_text()), 1)
    until("it is on the home network", lambda: is_up("companion-wifi-"))


def main():
    start_the_router()
    match re.search(r"stage=(\w+)", Path("/proc/cmdline").read_text())[1]:
        case "install":
            first_boot()
        case "upgrade":
            after_a_boot("Version 2 is installed and running", 2)
        case "broken":
            after_a_boot("I have gone back to version 2", 2)
            assert "Version 3 does not start" in on_the_card("companion-install.txt")
            assert " ".join(Path("/var/log/tones").read_text().split()).count("392 392 392") == 1
    print("STAGE PASSED", flush=True)


if __name__ == "__main__":
    main()
