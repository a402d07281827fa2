"""The importers' own SQL on PostgreSQL."""

import pytest

from memory.ledger import Ledger
from tests.seed.conftest import Importer
from tests.seed.test_loading import (  # noqa: F401
    test_a_changed_customer_is_updated_and_columns_that_a_file_lacks_are_kept,
    test_a_repeat_never_undoes_what_people_did_even_where_the_file_changed,
    test_a_sender_known_only_from_tickets_becomes_the_customer_who_is_imported_later,
    test_the_demo_loads_whole_and_a_repeat_changes_no_row,
    test_the_old_files_never_split_a_merged_customer_again,
)


@pytest.fixture
async def importer(postgres_url, tmp_path):
    ledger = await Ledger.open(postgres_url)
    yield Importer(ledger, tmp_path)
    await ledger.close()
