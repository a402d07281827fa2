"""`/supportmind erase`, for admins."""

from bot.desk import Refusal
from bot.features import erasure
from handlers.slack.access import Role
from handlers.slack.blocks import Rendered, modal
from handlers.slack.bot import Bot
from handlers.slack.interaction import Interaction
from handlers.slack.router import Command, Route, Router
from handlers.slack.text import Json
from handlers.views import erasure as views
from handlers.views.erasure import ErasureAction
from memory.ledger import customers
from memory.ledger.posts import Post
from memory.privacy.erasure import Receipt, job, receipt
from memory.values.identifiers import id_key


def register(router: Router) -> None:
    router.commands["erase"] = Command(Route(ask, Role.ADMIN), "erase CUSTOMER", "erases a customer for good")
    router.forms[ErasureAction.CONFIRM] = Route(confirm, Role.ADMIN)
    router.posts[job.RECEIPT_POST] = render_receipt


async def ask(asked: Interaction) -> None:
    desk = asked.bot.desk
    found = await erasure.meant(desk.ledger, asked.value)
    await asked.loading(views.TITLE)
    if isinstance(found, Receipt):
        refused = await _refused(asked.bot, found)
        await job.try_again(desk.ledger, found.reference)
        await asked.show(modal(views.TITLE, views.receipt_blocks(found, desk.timezone, refused)))
    else:
        await asked.show(views.confirmation(found, await erasure.preview(desk.ledger, found)))


async def confirm(asked: Interaction) -> Json:
    ledger, key = asked.bot.desk.ledger, asked.metadata
    async with ledger.read() as tx:
        customer = await customers.get(tx, key)
    if customer and id_key(asked.form[views.CONFIRMATION]) != id_key(customer.account_id):
        raise Refusal(f"Type {customer.account_id} to erase them, or cancel.", field=views.CONFIRMATION)
    await erasure.erase(ledger, key, by=asked.user, tell=asked.user)
    return views.under_way(key)


async def render_receipt(bot: Bot, post: Post) -> Rendered | None:
    async with bot.desk.ledger.read() as tx:
        found = await receipt.get(tx, post.ref)
    return views.receipt_message(found, bot.desk.timezone, await _refused(bot, found)) if found else None


async def _refused(bot: Bot, found: Receipt) -> list[str]:
    async with bot.desk.ledger.read() as tx:
        refused = (await job.in_slack(tx, found)).refused
    archives = f"{bot.team_url.rstrip('/')}/archives"
    return [f"{archives}/{post.channel}/p{(post.ts or '').replace('.', '')}" for post in refused]
