"""Facts about URLs, hosts and addresses, and what may be fetched from them."""
