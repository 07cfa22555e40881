"""Private addresses, certificates, proxies and passwords. Only loopback servers are ever connected to."""

import base64
import datetime
import ipaddress
import json
import os
import ssl

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from focuscrawl.web.locating.trust import authority_files
from tests.sites import page, redirect

STUB = {"TWISTED_DNS_RESOLVER": "tests.stub_resolver.StubResolver"}


def refusals(user):
    return json.loads(user.run("status", "birds", "--json").out)["refusals"]


def test_a_public_page_never_leads_to_a_private_address(user, serve):
    inner = serve({"*": page("birds", "inner")})
    hosts = ("127.0.0.1", "inner.test", "localhost", "2130706433", "[::ffff:127.0.0.1]")
    links = [f"http://{host}:{inner.port}/{n}" for n, host in enumerate(hosts)]
    proxy = serve(
        {
            "http://public.test/": page("birds", 0, [*links, "/hop", "http://other.test/"]),
            "http://public.test/hop": redirect(inner.url + "/hop"),
            "http://other.test/robots.txt": redirect(inner.url + "/robots.txt"),
        }
    )
    user.env |= {"http_proxy": proxy.url, "no_proxy": "inner.test,127.0.0.1,localhost"}
    ran = user.crawl("http://public.test/", settings=STUB)
    assert [item["url"] for item in ran.items] == ["http://public.test/"]
    assert not inner.hits and refusals(user) == {"private address: loopback": 6}


def test_a_private_seed_opens_only_its_own_kind_of_address(user, serve):
    site = serve({"/named": page("birds", 1)})
    links = [f"http://inner.test:{site.port}/named", "http://intranet.test/", "http://nearby.test/", "http://10.0.0.8/"]
    site.pages["/"] = page("birds", 0, links)
    assert user.crawl(site, settings=STUB).paths == ["/", "/named"]
    assert refusals(user) == {"private address: private": 2, "private address: link-local": 1}


def test_certificates_are_verified_and_a_missing_intermediate_is_named(user, serve):
    now, day, pem = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1), serialization.Encoding.PEM
    names = [x509.Name.from_rfc4514_string(f"CN={name}") for name in ("Root", "Middle", "Site")]
    keys = [ec.generate_private_key(ec.SECP256R1()) for _ in names]
    root, middle, own = (
        x509.CertificateBuilder(names[issuer], names[n], keys[n].public_key(), n + 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.BasicConstraints(n < 2, None), True)
        .sign(keys[issuer], hashes.SHA256())
        .public_bytes(pem)
        for n, issuer in enumerate((0, 0, 1))
    )
    secret = keys[2].private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(user.write("site.pem", own + secret))
    site = serve({"/": page("birds", 0)}, tls=context)
    user.env["SSL_CERT_FILE"] = str(user.write("trusted.pem", root))
    ran = user.crawl(site, check=False)
    ran.assert_refused("bad certificate", "intermediate certificate, CN=Middle", "SSL_CERT_FILE")
    assert not site.hits and "offline" not in ran.err
    user.write("trusted.pem", root + middle)
    assert user.crawl(site).paths == ["/"]


def test_the_users_authorities_add_to_the_usual_ones(user, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(own := user.write("own.pem", "mine").resolve()))
    assert {os.path.realpath(certifi.where()), str(own)} <= set(authority_files())


def test_a_seeds_password_goes_to_its_site_and_nowhere_else(user, serve):
    other = serve({"/": page("birds", 2)})
    site = serve(
        {"/": page("birds", 0, ["/next", other.url.replace("//", "//eve:linked-secret@")]), "/next": page("birds", 1)}
    )
    ran = user.crawl(site.url.replace("//", "//ann:seed-secret@"), settings={"LOG_LEVEL": "DEBUG"})
    assert len(ran.items) == 3
    assert site.hits[-1].headers["Authorization"] == "Basic " + base64.b64encode(b"ann:seed-secret").decode()
    assert not any("Authorization" in hit.headers for hit in other.hits)
    assert "-secret" not in ran.err + json.dumps(ran.items)
    assert b"seed-secret" not in (user.folder / "crawls/birds/crawl.sqlite").read_bytes()
    assert "Telnet console listening" not in ran.err and "remote_control.RemoteControl" not in ran.err
