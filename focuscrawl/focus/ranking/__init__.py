"""Which link is worth a fetch?"""
