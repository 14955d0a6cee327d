"""A private certificate authority, and a certificate for `localhost` that is not valid for 127.0.0.1."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.lab import install

PASSWORD = "store-secret"


@dataclass(frozen=True)
class Certificates:
    authority: Path
    """PEM, for --ca-file."""
    certificate: Path
    key: Path
    keystore: Path
    """JKS with the server's key, under PASSWORD."""
    truststore: Path
    """JKS with the authority, under PASSWORD."""


def make_certificates(folder):
    folder.mkdir(parents=True, exist_ok=True)

    def run(program, line):
        subprocess.run([program, *line.split()], cwd=folder, check=True, capture_output=True)

    openssl, keytool = install.program("openssl"), install.jdk() / "bin" / "keytool"
    new = "req -x509 -newkey rsa:2048 -nodes -days 30"
    run(openssl, f"{new} -subj /CN=lab-authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign")
    run(
        openssl,
        f"{new} -subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    )
    run(openssl, f"pkcs12 -export -in server.pem -inkey server.key -out server.p12 -passout pass:{PASSWORD}")
    run(
        keytool,
        f"-importkeystore -noprompt -srckeystore server.p12 -srcstoretype PKCS12 -srcstorepass {PASSWORD} "
        f"-destkeystore server.jks -deststoretype JKS -deststorepass {PASSWORD}",
    )
    run(keytool, f"-importcert -noprompt -file ca.pem -keystore trust.jks -storetype JKS -storepass {PASSWORD}")
    return Certificates(*(folder / name for name in ("ca.pem", "server.pem", "server.key", "server.jks", "trust.jks")))
