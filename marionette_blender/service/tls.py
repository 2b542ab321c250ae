"""Which certificates of a remote backend are trusted, and what to say when a secure connection fails."""

import ssl

from ...backend.errors import BackendError


def client_context(certificate: str) -> ssl.SSLContext:
    """Trusts only those in the file `certificate` or, without one, the authorities that Blender's Python trusts."""
    try:
        context = ssl.create_default_context(cafile=certificate or None)
    except OSError as error:
        cause = "it holds no certificate in PEM format" if isinstance(error, ssl.SSLError) else error.strerror
        raise BackendError(
            f"cannot read the certificate {certificate}: {cause}; correct Certificate in the preferences"
        ) from error
    # The backend's own certificate will do in place of its authority's, as it does from Python 3.13 on.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def handshake_problem(error: OSError) -> str:
    """The cause and the remedy, to follow the backend's name. Empty if TLS is not what failed."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"has a certificate that is not trusted ({error.verify_message.rstrip('.')}), so nothing was sent. "
            "It must be in date and name that host, and Certificate in the preferences must be it or its authority's"
        )
    if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return "does not speak HTTPS; start `marionette serve` there without --no-tls, or with --certificate and --key"
    return ""
