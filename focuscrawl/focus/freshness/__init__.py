"""Has a page changed, and when is it worth another visit?"""
