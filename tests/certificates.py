"""Certificates for this computer's loopback address, made with the `openssl` command."""

import shutil
import subprocess

import pytest

NEEDS_OPENSSL = pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")


def make_certificate(folder, name, *options):
    """Returns its file and its key's. It signs itself, unless `options` name an authority."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key, *options], check=True, capture_output=True)
    return certificate, key
