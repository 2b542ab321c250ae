"""`serve` refuses a certificate that it cannot use. The add-on's tests talk to it over HTTPS."""

import subprocess

import pytest
from certificates import NEEDS_OPENSSL, make_certificate

pytestmark = NEEDS_OPENSSL


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("certificates")
    _, key = make_certificate(made, "one")
    make_certificate(made, "other")
    locking = ["openssl", "pkey", "-in", key, "-aes256", "-passout", "pass:words", "-out", made / "locked.key"]
    subprocess.run(locking, check=True)
    return made


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--key one.key", "give its certificate"),
        ("--certificate absent.pem --key one.key", "cannot read the certificate absent.pem"),
        ("--certificate one.pem --key absent.key", "cannot read the key absent.key"),
        ("--certificate one.pem", "its own private key"),
        ("--certificate one.pem --key other.key", "KEY_VALUES_MISMATCH"),
        ("--certificate one.pem --key locked.key", "has a passphrase"),
    ],
)
def test_the_cause_is_named(marionette, folder, monkeypatch, options, words):
    monkeypatch.chdir(folder)
    status, output, errors = marionette("serve", *options.split())
    assert status == 2 and words in errors and "Serving" not in output
