"""The sync's own SQL on PostgreSQL."""

from tests.seed.test_postgres import importer  # noqa: F401
from tests.seed.test_zendesk import (  # noqa: F401
    an_hour_later,
    sync,
    test_deletions_and_redactions_are_followed,
    test_the_erased_are_masked_in_whatever_names_them_later,
    zendesk,
)
