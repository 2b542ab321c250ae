"""The certificate of a backend that was given none. Its authority is made once, so callers need to copy that once."""

import socket
from collections.abc import Sequence
from pathlib import Path

import psutil
import trustme

from ..errors import BackendError
from ..files import write_bytes
from ..user_folder import user_folder
from .protocol import LOOPBACK

_AUTHORITY_FILE = "authority.pem"
_ORGANISATION = "Marionette Fights"
_OWNER_ONLY = 0o700


def issue(host: str, names: Sequence[str]) -> tuple[Path, Path]:
    """A file with a key and its certificate for all that this computer is called, and the authority's public file."""
    keys = user_folder() / "keys"
    try:
        keys.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        authority = _authority(keys / "authority.key")
        identities = dict.fromkeys((host, *names, socket.gethostname(), *LOOPBACK, *_own_addresses()))
        issued = authority.issue_cert(*filter(None, identities), organization_name=_ORGANISATION)
    except (OSError, ValueError) as error:
        raise BackendError(
            f"cannot make a certificate in {keys} ({error}); delete that folder, or give one with --certificate"
        ) from error
    write_bytes(own := keys / "backend.key", issued.private_key_and_cert_chain_pem.bytes())
    write_bytes(public := user_folder() / _AUTHORITY_FILE, authority.cert_pem.bytes())
    return own, public


def _authority(file: Path) -> trustme.CA:
    """Its file holds its key and its certificate."""
    if not file.exists():
        made = trustme.CA(organization_name=_ORGANISATION)
        write_bytes(file, made.private_key_pem.bytes() + made.cert_pem.bytes())
    return trustme.CA.from_pem(file.read_bytes(), file.read_bytes())


def _own_addresses() -> list[str]:
    every = (address for addresses in psutil.net_if_addrs().values() for address in addresses)
    return [each.address.partition("%")[0] for each in every if each.family in (socket.AF_INET, socket.AF_INET6)]
