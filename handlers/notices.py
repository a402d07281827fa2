"""The bot's fixed replies."""

from bot.features.notices import NOTICES, Notice, PostKind
from handlers.slack.blocks import Rendered, section
from handlers.slack.bot import Bot
from handlers.slack.router import Router
from handlers.slack.text import is_user_id
from memory.ledger.posts import Post

_PRIVATE = (Notice.PAUSED, Notice.SHADOW)


def register(router: Router) -> None:
    router.posts[PostKind.NOTICE] = render


async def render(_: Bot, post: Post) -> Rendered:
    name, _slash, asker = post.ref.partition("/")
    notice = Notice(name)
    only_for = asker if notice in _PRIVATE and is_user_id(asker) else None
    return Rendered(NOTICES[notice], [section(NOTICES[notice])], only_for)
