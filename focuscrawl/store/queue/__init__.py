"""The frontier: known URLs, their hosts, and the pace at which they are leased."""
