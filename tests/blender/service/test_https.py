"""The real backend behind a studio's own certificate."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import bpy
import pytest
from certificates import NEEDS_OPENSSL, make_certificate

pytestmark = NEEDS_OPENSSL


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    authority, signer = make_certificate(folder, "authority", "-addext", "keyUsage=critical,keyCertSign")
    for_loopback = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    certificate, key = make_certificate(folder, "backend", "-CA", authority, "-CAkey", signer, *for_loopback)
    stranger, _ = make_certificate(folder, "stranger", *for_loopback)
    options = ["--exit-with-parent", "--device=cpu", "--certificate", certificate, "--key", key]
    with subprocess.Popen(
        [sys.executable, "-m", "marionette_fights", "serve", *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "MARIONETTE_TOKEN": "secret"},
        text=True,
    ) as server:
        address = server.stdout.readline().split()[-1]
        assert address.startswith("https://127.0.0.1:")
        yield SimpleNamespace(address=address, authority=authority, own=certificate, key=key, stranger=stranger)


@pytest.fixture
def connected(studio, preferences):
    preferences.address, preferences.token = studio.address, "secret"
    preferences.certificate = str(studio.authority)
    return preferences


@pytest.mark.parametrize("trusted", ["authority", "own"])
def test_a_fight_is_simulated_over_https(addon, fight, studio, connected, trusted):
    connected.certificate = str(getattr(studio, trusted))
    assert len(fight.simulate().frames) == 60
    assert isinstance(addon.jobs.status.backend, addon.backend_client.RemoteBackend)


def test_a_backend_that_nobody_trusted_vouches_for_is_refused(fight, studio, connected):
    for trusted in ("", studio.stranger):
        connected.certificate = str(trusted)
        with pytest.raises(Exception, match=r"certificate that is not trusted \(unable to get local issuer"):
            fight.simulate()


def test_a_certificate_for_another_name_is_refused(fight, studio, connected):
    connected.address = studio.address.replace("127.0.0.1", "localhost")
    with pytest.raises(Exception, match=r"not trusted \(Hostname mismatch"):
        fight.simulate()


def test_the_token_is_still_needed(fight, connected):
    connected.token = "wrong"
    with pytest.raises(Exception, match="token is missing or wrong"):
        fight.simulate()


def test_a_certificate_file_that_cannot_be_used_is_named(fight, studio, connected, tmp_path):
    for file, words in ((tmp_path / "absent.pem", "No such file"), (studio.key, "holds no certificate")):
        connected.certificate = str(file)
        with pytest.raises(Exception, match=f"cannot read the certificate .*{file.name}.*{words}"):
            fight.simulate()


def test_an_address_without_https_is_explained(fight, studio, connected):
    connected.address = studio.address.removeprefix("https://")
    with pytest.raises(Exception, match="would not be encrypted"):
        fight.simulate()
    connected.certificate = ""
    with pytest.raises(Exception, match="should begin with https://"):
        fight.simulate()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_off_loopback_both_sides_use_tls_unasked_and_the_authority_lasts(fight, preferences, tmp_path):
    """127.0.0.2 is this computer too, but not one of the names that count as loopback."""
    command = [sys.executable, "-m", "marionette_fights", "serve", "--exit-with-parent", "--host=127.0.0.2"]
    environment = {**os.environ, "MARIONETTE_TOKEN": "secret", "MARIONETTE_HOME": str(tmp_path / "farm")}
    bpy.context.preferences.system.use_online_access = True
    for seed in range(2):
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        ) as farm:
            scheme, address = farm.stdout.readline().split()[-1].split("://")
            if not seed:
                preferences.certificate = str(shutil.copy(tmp_path / "farm" / "authority.pem", tmp_path))
            preferences.address, preferences.token, fight.settings.seed = address, "secret", seed
            assert scheme == "https" and fight.simulate().choreography.seed == seed
    assert "PRIVATE" not in (tmp_path / "authority.pem").read_text()
    assert os.name == "nt" or (tmp_path / "farm" / "keys").stat().st_mode & 0o077 == 0
