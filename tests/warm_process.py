"""Loaded once by the server that tests/warm_start.py forks from: the libraries, the models and English."""

import gc
from importlib import import_module

from focuscrawl.core.fitted import fitted
from focuscrawl.focus.text.word_vectors import word_vectors
from focuscrawl.web.language import detect_language
from tests.sites import prose

for module in (
    "scrapy.cmdline",
    "scrapy.crawler",
    "scrapy.core.engine",
    "scrapy.core.downloader.handlers.http11",
    "sklearn.linear_model",
    "tldextract",
    "focuscrawl.crawl.run",
    "focuscrawl.crawl.intake.parser",
    "focuscrawl.runtime.helper_main",
):
    import_module(module)
for model in ("main_text", "role", "guess", "verdict", "chance", "worth"):
    fitted(model)
word_vectors(detect_language(prose("birds", 0)) or "en")
gc.freeze()
