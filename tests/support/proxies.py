"""Real Caddy and nginx on a loopback port, each with the configuration that docs/deployment.md gives."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from benchmarks.servers import free_port
from tests.support.needs import ROOT, missing
from tests.support.site import wait_until

CADDY = """
{
    admin off
    auto_https off
    default_bind 127.0.0.1
}
"""
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%d;
        %s
    }
}
"""


def documented(marker, site):
    blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs/deployment.md").read_text(), re.S | re.M)
    [block] = [each for each in blocks if marker in each]
    return block.replace("127.0.0.1:8000", f"127.0.0.1:{site.port}")


def caddy(site, port, folder):
    block = documented("reverse_proxy", site).replace("turnmark.example.org", f"http://127.0.0.1:{port}")
    (folder / "Caddyfile").write_text(CADDY + block)
    return ["run", "--config", folder / "Caddyfile", "--adapter", "caddyfile"]


def nginx(site, port, folder):
    (folder / "nginx.conf").write_text(NGINX % (port, documented("proxy_pass", site)))
    return ["-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]


PROXIES = {"caddy": caddy, "nginx": nginx}
DOORS = ["directly", *PROXIES]


@contextmanager
def reached(site, door, folder):
    """The address at which `site` is reached through `door`, one of `DOORS`."""
    if door == "directly":
        yield site.url
        return
    program = (
        shutil.which(door) or shutil.which(door, path="/usr/sbin") or missing(f"{door} is not installed")
    )
    port = free_port()
    # Caddy writes under the home folder, and would send requests through any proxy that the shell names.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with subprocess.Popen([program, *PROXIES[door](site, port, folder)], env=environment) as process:

        def listens():
            assert process.poll() is None
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        try:
            wait_until(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
