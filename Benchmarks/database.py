"""A PostgreSQL with its default settings in a temporary folder, and pgbench on a verified request's two statements."""

import contextlib
import glob
import os
import re
import shutil
import subprocess
import tempfile
import time

CONNECTIONS = 10

STATEMENTS = r"""
\set key random(1, :keys)
\set nonce random(1, 9000000000000000000)
SELECT id, account, kind, public_key, device, enrolled_at, counter, receipt, CASE WHEN revoked = 0 AND (device IS NULL
    OR NOT EXISTS (SELECT FROM pinlatch.revoked_devices WHERE id = keys.device)) THEN 0 ELSE 1 END::bigint
    FROM pinlatch.keys WHERE id = int8send(:key);
INSERT INTO pinlatch.nonces VALUES (sha256(int8send(:nonce)), 1e10) ON CONFLICT DO NOTHING RETURNING 1;
"""


def program(name):
    folders = glob.glob("/usr/lib/postgresql/*/bin") + glob.glob(os.path.abspath(".build/tools/postgresql/usr/lib/postgresql/*/bin"))
    return shutil.which(name, path=os.pathsep.join([*sorted(folders, reverse=True), os.environ["PATH"]])) or name


class Database:
    def __init__(self, folder):
        self.folder = folder
        self.connection = f"host={folder} user=pinlatch dbname=postgres"

    def sql(self, statement):
        subprocess.run([program("psql"), "-qX", self.connection, "-v", "ON_ERROR_STOP=1", "-c", statement], check=True)

    def fill(self, first, last):
        """Adds keys that only pgbench looks up, of the size of real ones."""
        self.sql(
            "INSERT INTO pinlatch.keys SELECT int8send(n), sha224(int8send(n)), 'tpm', '\\x04' || sha512(int8send(n)), "
            f"NULL, 0, 0, NULL, 0 FROM generate_series({first}, {last}::bigint) n"
        )
        self.sql("VACUUM ANALYZE pinlatch.keys")
        self.sql("CHECKPOINT")

    def pgbench(self, keys):
        command = [program("pgbench"), "-n", "-M", "prepared", f"-c{CONNECTIONS}", "-j2", "-T3", f"-Dkeys={keys}", "-f", "-"]
        report = subprocess.run([*command, self.connection], input=STATEMENTS, check=True, capture_output=True, text=True)
        return float(re.search(r"tps = ([\d.]+)", report.stdout).group(1))


@contextlib.contextmanager
def running():
    # PostgreSQL won't run as root.
    user = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            os.chown(folder, 65534, 65534)
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        subprocess.run([program("initdb"), "-D", "data", "-U", "pinlatch", "-A", "trust"], check=True, **options)
        server = subprocess.Popen([program("postgres"), "-D", "data", "-k", folder, "-h", ""], **options)
        try:
            for _ in range(300):
                if subprocess.run([program("pg_isready"), "-qh", folder, "-U", "pinlatch"]).returncode == 0:
                    break
                time.sleep(0.1)
            yield Database(folder)
        finally:
            server.terminate()
            server.wait()
