"""May this URL be fetched at all?"""
