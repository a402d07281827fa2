"""The running bot as a whole."""

import gc

from bot.manifest import read_manifest
from bot.sandbox import Sandbox
from bot.sandboxed import in_sandbox
from bot.wiring import open_desk, serving


async def test_while_it_serves_the_garbage_collector_passes_over_what_was_loaded_at_start(settings):
    async with Sandbox(manifest=read_manifest()) as sandbox:
        settings = in_sandbox(settings, sandbox)
        async with open_desk(settings) as desk, serving(settings, desk):
            assert len(gc.get_objects()) < gc.get_freeze_count() / 10
    assert gc.get_freeze_count() == 0
