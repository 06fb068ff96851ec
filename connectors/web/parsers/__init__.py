"""Reads what a site sends: pages and their links, robots.txt and sitemaps."""
