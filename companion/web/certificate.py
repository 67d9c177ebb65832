"""A self-signed certificate. Browsers hand the camera only to a page that came over HTTPS."""

import ipaddress
import logging
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from companion.addresses import interface_addresses
from companion.storage.saving import save_bytes

FILE = "certificate.pem"
VALID = timedelta(days=820)  # the longest that Apple's devices take

log = logging.getLogger(__name__)


def certificate_in(folder: Path) -> Path:
    """With its key. It is kept, since each new one brings the browser's warning back. Raises CannotSave."""
    path = folder / FILE
    try:
        stored = path.read_bytes()
        serialization.load_pem_private_key(stored, None)
        if x509.load_pem_x509_certificate(stored).not_valid_after_utc > datetime.now(UTC):
            return path
    except (OSError, ValueError) as error:
        log.info("A new certificate is made: %r", error)
    save_bytes(path, _made(), private=True)
    return path


def _made() -> bytes:
    key, since = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC) - timedelta(days=1)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Tabletop Companion")])
    hosts = ["localhost", f"{socket.gethostname().partition('.')[0]}.local"]
    names: list[x509.GeneralName] = [x509.DNSName(host) for host in hosts if host.isascii()]
    names += [x509.IPAddress(ipaddress.ip_address(address)) for address in interface_addresses()]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), since, since + VALID)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private
