"""Real Caddy and nginx on a loopback port, configured as docs/reference/deployment.md says."""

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
        listen 127.0.0.1:%s;
        %s
    }
}
"""


def documented(marker, site):
    manual = (ROOT / "docs/reference/deployment.md").read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", manual, re.S | re.M)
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
ROUTES_IN = ["directly", *PROXIES]


@contextmanager
def reached(site, route_in, folder):
    """The address at which `site` is reached through `route_in`, one of `ROUTES_IN`."""
    if route_in == "directly":
        yield site.url
        return
    port = free_port()
    with running(route_in, PROXIES[route_in](site, port, folder), port, folder):
        yield f"http://127.0.0.1:{port}"


def behind_https(site, port, folder):
    """nginx ends TLS on `port`, with a certificate that signs itself."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
    openssl = shutil.which("openssl") or missing("openssl is not installed")
    subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
    listen = f"{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem"
    return running("nginx", nginx(site, listen, folder), port, folder)


@contextmanager
def running(name, arguments, port, folder):
    program = (
        shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(f"{name} is not installed")
    )
    # Caddy writes under the home folder, and would send requests through any proxy that the shell names.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with subprocess.Popen([program, *arguments], env=environment) as process:

        def listens():
            assert process.poll() is None
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        try:
            wait_until(listens)
            yield
        finally:
            process.kill()
