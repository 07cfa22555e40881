"""Rules for robots, as RFC 9309 and the meta tags have them."""

import pytest

from focuscrawl.web.html.page import robots_rules
from focuscrawl.web.locating.robots import RobotsRules


def rules_of(text, encoding="utf-8"):
    return RobotsRules("http://a.test/robots.txt", text.encode(encoding), "focuscrawl")


@pytest.mark.parametrize(
    ("names", "binds"),
    [
        ("User-agent: FocusCrawl/2.0 (focused crawler)", True),
        ("User-agent: focuscrawl\nLicense: /terms.xml\nUser-agent: wren", True),
        ("User-agent: focuscrawl\nCrawl-delay: 2\nSitemap: /map.xml\n\nUser-agent: wren", True),
        ("User-agent: focuscrawl\nDisallow:\nUser-agent: wren", False),
        ("User-agent: focuscrawl\nAllow: /x\nUser-agent: *", False),
        ("User-agent: focus\nUser-agent: crawl\nUser-agent: focuscrawler", False),
        ("User-agent: wren\nAllow: /\nUser-agent: *", True),
    ],
)
def test_which_group_binds(names, binds):
    assert rules_of(f"{names}\nDisallow: /nests").allows("http://a.test/nests/1") != binds


def test_a_delay_is_for_the_names_just_above_it():
    assert rules_of("User-agent: *\nCrawl-delay: 2\nUser-agent: wren\nCrawl-delay: 90\nDisallow: /x").delay == 2


def test_a_path_in_an_old_encoding_forbids_its_own_bytes_alone():
    rules = rules_of("User-agent: *\nDisallow: /πουλί", "iso-8859-7")
    assert not rules.allows("http://a.test/%F0%EF%F5%EB%DF/1")
    assert rules.allows("http://a.test/") and rules.allows("http://a.test/%E1%E2%E3%E4%E5")


@pytest.mark.parametrize(
    ("content", "forbidden"),
    [
        ("follow max-image-preview: none", set()),
        ("all;max-image-preview:none;max-snippet:0", set()),
        ("focuscrawl: max-image-preview:none", set()),
        ("max-image-preview:none noindex", {"noindex"}),
        ("max-snippet:-1, none", {"noindex", "nofollow"}),
    ],
)
def test_the_value_of_a_rule_is_no_rule(content, forbidden):
    assert robots_rules([content], "focuscrawl") & {"noindex", "nofollow"} == forbidden
