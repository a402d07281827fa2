"""Getting history in: the importers, and the fictional demo data, which goes through them."""
