"""Private addresses, certificates, proxies and passwords. Only loopback servers are ever connected to."""

import base64
import datetime
import ipaddress
import json
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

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


def test_certificates_are_verified(user, serve):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.BasicConstraints(True, None), True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    trusted = user.write("cert.pem", certificate.public_bytes(pem))
    secret = user.write(
        "key.pem", key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(trusted, secret)
    site = serve({"/": page("birds", 0)}, tls=context)
    user.crawl(site, check=False).assert_refused("bad certificate")
    assert not site.hits
    user.env["SSL_CERT_FILE"] = str(trusted)
    assert user.crawl(site).paths == ["/"]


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
