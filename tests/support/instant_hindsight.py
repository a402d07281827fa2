"""A Hindsight that takes no time and understands nothing, for measuring the ledger alone."""

from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer
from hindsight_client_api.models import FeaturesInfo

from memory.ledger.documents import REPORTS
from memory.search import calibration

CLOSENESS = (0.7, 0.65, 0.6, *[0.1] * 17)
"""A bank's first three documents match every question, but no two open tickets are an incident."""
_OTHER_BANKS = {calibration.BANK: calibration._USUAL_FINGERPRINT, REPORTS: CLOSENESS[3:]}


@asynccontextmanager
async def instant_hindsight():
    """Yields its address."""
    banks = defaultdict(dict)

    async def answer(request):
        bank, _, path = request.path.removeprefix("/v1/default/banks/").partition("/")
        body = await request.json() if request.can_read_body else {}
        if path == "memories":
            banks[bank] |= {item["document_id"]: item for item in body["items"]}
        closeness = _OTHER_BANKS.get(bank.rpartition("-")[2], CLOSENESS)
        found = zip(banks[bank].values(), closeness, strict=False) if path == "memories/recall" else ()
        return web.json_response(_ANY_RESPONSE | {"results": [_memory(*one) for one in found]})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app) as server:
        yield str(server.make_url("")).rstrip("/")


def _memory(item, closeness):
    scores = {"final": closeness, "semantic": closeness}
    return item | {"id": item["document_id"], "text": item["content"], "type": "world", "scores": scores}


_ANY_RESPONSE = {
    "status": "completed",
    "success": True,
    "async": True,
    "features": dict.fromkeys(FeaturesInfo.model_fields.keys() - {"additional_properties"}, False),
    "items": [],
    **dict.fromkeys(["config", "overrides"], {}),  # noqa: RUF024
    **dict.fromkeys(["api_version", "bank_id", "operation_id", "document_id", "message"], ""),
    **dict.fromkeys(["items_count", "memory_units_deleted", "total", "limit", "offset"], 0),
}
