"""Lines for the user from code that runs in a helper process, which has no terminal."""

import logging

LOGGER = logging.getLogger("focuscrawl.notices")
say = LOGGER.info
warn = LOGGER.warning
