"""The benchmark's certificates, policies and nginx, all in one temporary folder."""

import base64
import contextlib
import hashlib
import os
import plistlib
import socket
import subprocess
import time
from pathlib import Path

SYSTEM_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")
SMALL, LARGE = 1 << 10, 1 << 30


def random_pin():
    return base64.b64encode(os.urandom(32)).decode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


class Site:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.issue("root", "P-384", None, "basicConstraints=critical,CA:TRUE")
        self.issue("issuer", "P-384", "root", "basicConstraints=critical,CA:TRUE")
        self.issue("leaf", "P-256", "issuer", "basicConstraints=CA:FALSE", "subjectAltName=IP:127.0.0.1")
        self.write("chain.pem", self.read("leaf.pem") + self.read("issuer.pem"))
        self.write("roots.pem", SYSTEM_ROOTS.read_bytes() + self.read("root.pem"))
        key = self.openssl("pkey -in leaf.key -pubout -outform DER")
        self.pin = base64.b64encode(hashlib.sha256(key).digest()).decode()
        self.policy = self.write_policy("policy.plist", {"127.0.0.1": {"Pins": [self.pin, random_pin()]}})

        self.write("small", os.urandom(SMALL))
        os.truncate(self.write("large", b""), LARGE)
        # An empty folder keeps Go from reading every root a second time.
        (self.folder / "empty").mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.environment |= {"SSL_CERT_FILE": str(self.folder / "roots.pem"), "SSL_CERT_DIR": str(self.folder / "empty")}
        self.environment["BENCH_ROOT"] = str(self.folder / "root.pem")
        self.ports = {"kept": free_port(), "closing": free_port(), "streams": free_port()}

    def url(self, server, path):
        return f"https://127.0.0.1:{self.ports[server]}/{path}"

    def large_policy(self, count):
        entries = {
            f"d{index}.example.com": {"IncludesSubdomains": True, "Pins": [random_pin(), random_pin()]}
            for index in range(count)
        }
        return self.write_policy(f"{count}.plist", entries)

    @contextlib.contextmanager
    def serving(self):
        version = subprocess.run(["nginx", "-v"], capture_output=True, text=True).stderr.split("/")[1].split()[0]
        http2 = "; http2 on" if tuple(map(int, version.split("."))) >= (1, 25, 1) else " http2"
        temporary = " ".join(f"{kind}_temp_path empty;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
        settings = f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{ worker_connections 4096; }}
            http {{
                {temporary}
                access_log off; root .; open_file_cache max=10; keepalive_requests 100000000;
                ssl_certificate chain.pem; ssl_certificate_key leaf.key;
                ssl_protocols TLSv1.3; ssl_ecdh_curve X25519; ssl_session_tickets off;
                ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
                server {{ listen 127.0.0.1:{self.ports["kept"]} ssl{http2}; }}
                server {{ listen 127.0.0.1:{self.ports["closing"]} ssl; keepalive_timeout 0; }}
            }}"""
        command = ["nginx", "-p", f"{self.folder}/", "-c", self.write("nginx.conf", settings.encode()), "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                for _ in range(200):
                    if (self.folder / "nginx.pid").exists():
                        break
                    time.sleep(0.05)
                else:
                    raise SystemExit("nginx did not start")
                yield
            finally:
                nginx.terminate()

    @contextlib.contextmanager
    def streaming(self, program):
        command = [program, str(self.ports["streams"]), str(LARGE)]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as server:
            try:
                if not server.stdout.readline():
                    raise SystemExit("the server for streams did not start")
                yield
            finally:
                server.terminate()

    def issue(self, name, curve, issuer, *extensions):
        signer = f"-CA {issuer}.pem -CAkey {issuer}.key" if issuer else ""
        added = " ".join(f"-addext {extension}" for extension in extensions)
        self.openssl(
            f"req -x509 -sha384 -newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes -subj /CN={name} "
            f"-keyout {name}.key -out {name}.pem {signer} {added}"
        )

    def openssl(self, words):
        return subprocess.run(["openssl", *words.split()], cwd=self.folder, check=True, capture_output=True).stdout

    def write_policy(self, name, domains):
        return self.write(name, plistlib.dumps({"Pinlatch": {"Domains": domains}}))

    def read(self, name):
        return (self.folder / name).read_bytes()

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents)
        return str(self.folder / name)
