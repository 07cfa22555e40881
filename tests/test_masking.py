"""Ways to reach a person are masked, and other figures stay."""

import pytest

from focuscrawl.output.masking import country_of, without_contacts


@pytest.mark.parametrize(
    ("country", "text", "masked"),
    [
        ("US", "Write to ola.nordmann+x@mail.example.org.", "Write to [email]."),
        ("US", r"ola\_n@example.org, <a@b.no>, bjørn@blåbær.no", "[email], <[email]>, [email]"),
        (
            "US",
            r"ola [at] example [dot] org, ola\[at\]example.org, kari at example dot com",
            "[email], [email], [email]",
        ),
        ("US", "https://a.test/?to=ola%40example.org&tel=22334455", "https://a.test/?to=[email]&tel=[phone]"),
        ("JP", "連絡はtaro@example.jpまで、03-1234-5678へ", "連絡は[email]まで、[phone]へ"),
        ("JP", "電話：０３－１２３４－５６７８", "電話：[phone]"),
        ("US", "ring +47 22 33 44 55 9 to 5", "ring [phone] 9 to 5"),
        ("US", r"See \+44 (0)20 7946 0958 or +4722334455.", "See [phone] or [phone]."),
        ("US", "Oslo (+47 22 33 44 55) or (+47) 22 33 44 55", "Oslo ([phone]) or [phone]"),
        ("US", "At 0047 22 33 44 55", "At [phone]"),
        ("DE", "(555) 123-4567, 555.123.4567, 1-800-555-0199", "[phone], [phone], [phone]"),
        ("US", "Room 12 212-555-0123", "Room 12 [phone]"),
        ("US", "Tel. 22334455, fax: 555 0199", "Tel. [phone], fax: [phone]"),
        ("NO", "Tlf 22 33 44 55 / 99 88 77 66", "Tlf [phone] / [phone]"),
        ("NO", "Kari, 22 33 44 55.", "Kari, [phone]."),
        ("US", "020 7946 0958; 030/1234567; 01 23 45 67 89; (02) 9876 5432", "[phone]; [phone]; [phone]; [phone]"),
        ("US", "Ann, 212 555 0123", "Ann, [phone]"),
    ],
)
def test_contacts_are_masked(country, text, masked):
    assert without_contacts(text, country) == masked


@pytest.mark.parametrize("country", ["US", "NO", "DE", "JP"])
def test_other_figures_stay(country):
    text = """On 2024-03-05 10:15, 05.03.2024 and 05-03-2024, in 1939-1945 and 2019/2020. Call 2024-03-05.
        It cost 12 500 000 or 1,234,567.89, up +1 200 000 and +0.12345678. Pi is 3.14159265. Order 22334455.
        ISBN 0-306-40615-2, 978-3-16-148410-0, 192.168.100.200, v1.22.333, 10.1000/182736, 59.913868, 10.752245.
        Gears 11 13 15 17 19 21 24 28. logo@2x.png, lodash@4.17.21, @birds, https://a.test/@ola.n/2024/03/05/1234567"""
    assert without_contacts(text, country) == text


def test_a_text_made_to_be_slow_is_left_as_it_is():
    text = "@ " + "a\\." * 5000 + " a" + "\\[dot\\] " * 5000 + " b@" + "c\\." * 5000 + " " + "1 " * 20000
    assert without_contacts(text) == text


def test_the_country_is_the_domains_or_the_languages():
    pages = [("https://a.co.uk/", "en"), ("https://a.org/", "no"), ("https://a.org/", "ja"), ("http://[::1]/", None)]
    assert [country_of({"url": url, "language": language}) for url, language in pages] == ["GB", "NO", "JP", "US"]
