import logging

import pytest
import requests
from django.db import OperationalError
from django.test import Client

from annotate.people.accounts import first_administrator
from annotate.site.logs import DiscreetFormatter
from tests.support.site import Site
from tests.support.volunteers import open_study


@pytest.mark.django_db
def test_pages_carry_a_strict_content_policy(client):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.django_db
def test_only_a_researchers_upload_may_be_large(client):
    study = open_study()

    def post(path, megabytes):
        return client.post(path, {"a": "b"}, CONTENT_LENGTH=str(megabytes * 2**20))

    assert post("/sign-in/", 3).status_code == 413
    assert post(study.volunteer_path, 3).status_code == 413
    assert post("/studies/talks/data/", 3).status_code == 413
    client.force_login(first_administrator())
    assert "limit of 1024 MB" in post("/studies/talks/data/", 1025).text


@pytest.mark.django_db
def test_a_crash_is_logged_without_the_key_or_the_text(monkeypatch, caplog):
    study = open_study()
    words = "what the pupil said"

    def crash(*arguments):
        raise KeyError(words)

    monkeypatch.setattr("django.middleware.clickjacking.XFrameOptionsMiddleware.process_response", crash)
    caplog.handler.setFormatter(DiscreetFormatter())
    with caplog.at_level(logging.ERROR):
        assert Client(raise_request_exception=False).get(study.volunteer_path).status_code == 500
    assert "500 on /v/<slug:key>/" in caplog.text
    assert "KeyError" in caplog.text
    assert study.key not in caplog.text
    assert words not in caplog.text


@pytest.mark.django_db
def test_the_site_is_unhealthy_when_it_cannot_write(client, monkeypatch):
    assert client.get("/healthz").status_code == 200

    def full(*arguments, **options):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr("annotate.models.Site.save", full)
    assert client.get("/healthz").status_code == 503


def test_a_site_behind_an_https_proxy_is_strict_and_passes_the_deployment_check(tmp_path):
    site = Site(tmp_path / "home", TURNMARK_URL="https://turnmark.example")
    assert "no issues (2 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout

    def get(scheme, host="turnmark.example"):
        headers = {"Host": host, "X-Forwarded-Proto": scheme, "X-Forwarded-For": "192.0.2.7"}
        return requests.get(f"{site.url}/sign-in/", headers=headers, allow_redirects=False)

    try:
        site.serve()
        assert get("http").headers["Location"] == "https://turnmark.example/sign-in/"
        secure = get("https")
        assert secure.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert "Secure" in secure.headers["Set-Cookie"]
        assert get("https", host="elsewhere.example").status_code == 400
    finally:
        site.stop()


def test_a_new_site_is_private_and_its_port_is_its_own(site):
    site.serve()
    assert site.home.stat().st_mode & 0o077 == 0
    assert [path.name for path in site.home.iterdir() if path.stat().st_mode & 0o077] == []
    assert len(site.signing_key()) >= 50
    assert "Cannot listen" in site.run("serve", "--port", site.port, check=False).stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TURNMARK_URL", "example.org"),
        ("TURNMARK_RATE_SCALE", "lots"),
        ("TURNMARK_LEASE_SECONDS", "0"),
        ("TURNMARK_CLIENT_SECONDS", "-1"),
        ("DATABASE_URL", "db"),
        ("DATABASE_URL", "postgres://turnmark:pass/word@127.0.0.1:1/turnmark"),
        ("DATABASE_URL", "postgres://turnmark:pass#word@127.0.0.1:1/turnmark"),
        ("DATABASE_URL", "postgres://turnmark:pass[word@127.0.0.1:1/turnmark"),
        ("REDIS_URL", "redis://:pass/word@127.0.0.1:1/0"),
    ],
)
def test_a_bad_setting_gets_one_plain_message(site, name, value):
    site.environment[name] = value
    done = site.run("create_token", check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"{name} must")
    assert done.stderr.count("\n") == 1
