"""A private Neo4j Community server, started from its makers' Maven artifact.

    python -m tools.neo4j_server

It listens for Bolt on loopback and on nothing else, asks for a password and reports to nobody.
Neo4j is GPL, so it runs as a separate process and is never shipped with graphcf.
"""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

VERSION = os.environ.get("GRAPHCF_NEO4J_VERSION") or "5.26.30"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphcf"
USERNAME = "neo4j"
START_SECONDS = 180

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphcf</groupId><artifactId>neo4j-server</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
  </dependency></dependencies>
</project>"""

SETTINGS = """\
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
client.allow_telemetry=false
server.bolt.telemetry.enabled=false
server.memory.pagecache.size=1g
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=keep_none
"""

# Tests fill and empty the database all the time, which would have every query planned anew, and
# each plan depend on the moment at which the indexes were last sampled. Neo4j would also plan a
# query again for each length of its parameters, and keep only 1,000 plans. Without frequent
# checkpoints, a killed server would replay all that the tests before had written.
SHORT_LIVED_SETTINGS = """\
dbms.cypher.min_replan_interval=1h
db.index_sampling.background_enabled=false
internal.cypher.use_parameter_size=false
server.memory.query_cache.per_db_cache_num_entries=5000
db.checkpoint.interval.time=20s
"""

# An unknown key stops start-up, and 5.x knows none of these.
CALENDAR_SETTINGS = """\
dbms.fleet_manager.enabled=false
server.fleet_discovery.enabled=false
db.query.default_language=CYPHER_25
"""

JVM_OPTIONS = [
    "-Xmx1g",
    "-Xms1g",
    "--enable-native-access=ALL-UNNAMED",
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    ),
]
# Planning makes much short-lived garbage, and the other core belongs to another test.
SHORT_LIVED = ["-XX:+UseSerialGC", "-Xmx3g", "-Xms3g", "-Xmn1g"]


class MissingToolError(RuntimeError):
    """Java or Maven is not installed."""


class Neo4jServer:
    """A server whose data is in `home`. As a context manager it starts and stops itself."""

    def __init__(self, home: Path, version: str = VERSION, *, short_lived: bool = False) -> None:
        self.home = home.resolve()
        self._calendar = not version.startswith("5.")
        self._java = [
            str(find_java(21 if self._calendar else 17)),
            *JVM_OPTIONS,
            *(SHORT_LIVED if short_lived else []),
            *("-cp", str(fetch_jars(version) / "*")),
        ]
        port = free_port()
        self.uri = f"bolt://127.0.0.1:{port}"
        (self.home / "conf").mkdir(parents=True, exist_ok=True)
        settings = SETTINGS.format(port=port) + (CALENDAR_SETTINGS if self._calendar else "")
        settings += SHORT_LIVED_SETTINGS if short_lived else ""
        (self.home / "conf" / "neo4j.conf").write_text(settings)
        self.password = self._password()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that lead graphcf to this server."""
        return {"NEO4J_URI": self.uri, "NEO4J_USERNAME": USERNAME, "NEO4J_PASSWORD": self.password}

    def start(self) -> None:
        """Start the server and wait until it answers."""
        main = "Neo4jCommunity" if self._calendar else "CommunityEntryPoint"
        folders = [f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"]
        log = self.home / "console.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*self._java, f"org.neo4j.server.{main}", *folders, "--console-mode"],
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        deadline = time.monotonic() + START_SECONDS
        while "Started." not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Neo4j did not start:\n{log.read_text()}")
            time.sleep(0.1)

    def stop(self) -> None:
        """Shut down cleanly."""
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        """Stop as a crash would."""
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _password(self) -> str:
        """The password of this home, which is made up before its first start."""
        file = self.home / "password"
        if not file.exists():
            password = secrets.token_hex(12)
            subprocess.run(
                [*self._java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password],
                env={**os.environ, "NEO4J_HOME": str(self.home), "NEO4J_CONF": f"{self.home}/conf"},
                check=True,
                capture_output=True,
            )
            file.touch(mode=0o600)
            file.write_text(password)
        return file.read_text()


def find_java(least: int) -> Path:
    """The oldest Java from release `least` on: the default one, or one installed beside it."""
    homes = [Path(home) for name, home in os.environ.items() if name.startswith("JAVA_HOME")]
    if default := shutil.which("java"):
        homes.append(Path(default).resolve().parents[1])
    homes += [beside for home in homes for beside in home.parent.glob("*")]
    suitable = [(release, home) for home in homes if (release := java_release(home)) >= least]
    if not suitable:
        raise MissingToolError(f"Neo4j needs Java {least} or later: install it or set JAVA_HOME")
    return min(suitable)[1] / "bin" / "java"


def java_release(home: Path) -> int:
    """The major version of the Java in `home`, or 0 if there is none."""
    with suppress(OSError):
        if found := re.search(r'JAVA_VERSION="(\d+)', (home / "release").read_text()):
            return int(found[1])
    return 0


def fetch_jars(version: str) -> Path:
    """The folder of the server's jars, which Maven fills on first use."""
    jars = CACHE / f"neo4j-{version}"
    if jars.exists():
        return jars
    maven = shutil.which("mvn")
    if maven is None:
        raise MissingToolError("Maven (mvn) is needed to fetch Neo4j")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as project:
        Path(project, "pom.xml").write_text(POM.format(version=version))
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
        subprocess.run([maven, "--batch-mode", "--quiet", *goal], cwd=project, check=True)
        if not jars.exists():  # another process may have been quicker
            Path(project, "target", "dependency").rename(jars)
    return jars


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def main() -> None:
    """Serve the data in .neo4j/ until interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server = Neo4jServer(Path(".neo4j", VERSION))
    except MissingToolError as error:
        sys.exit(str(error))
    variables = server.home / "env"
    variables.touch(mode=0o600)
    variables.write_text("".join(f"export {k}={v}\n" for k, v in server.environment.items()))
    with server, suppress(KeyboardInterrupt):
        print(f"Neo4j {VERSION} is at {server.uri}. Ctrl-C stops it.")
        print(f"In another shell: source {variables}", flush=True)
        server.process.wait()


if __name__ == "__main__":
    main()
