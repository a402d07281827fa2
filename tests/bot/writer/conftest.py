import pytest

from bot.writer import ModelOptions, Writer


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
