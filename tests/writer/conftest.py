import pytest

from bot.writer import ModelOptions, Writer
from tests.support.groq import groq, groq_server

__all__ = ["groq", "groq_server"]


@pytest.fixture
async def writer_with(groq):
    writers = []

    def make(**options):
        writers.append(Writer(ModelOptions(**{"api_key": groq.api_key, "base_url": groq.url, **options})))
        return writers[-1]

    yield make
    for writer in writers:
        await writer.close()


@pytest.fixture
def writer(writer_with):
    return writer_with()
