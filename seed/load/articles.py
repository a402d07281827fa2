"""Bringing the runbooks up to a source of articles."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from memory.ledger import Ledger, Transaction, articles, imports, now
from memory.ledger.articles import Section
from memory.ledger.pacing import Turns, batches
from memory.ledger.rows import clean
from memory.privacy.erasure import remnants
from seed.faults import Unusable
from seed.report import Progress, Report
from seed.sources.articles import Article, is_link
from seed.sources.sections import MAX_HEADING, sections_of
from seed.values import Source

MAX_SECTIONS = 300
_BATCH = 50


@dataclass(frozen=True)
class _Given:
    """An article split and masked, which is too slow to do inside a turn."""

    article: Article
    title: str
    url: str
    sections: list[Section]


async def load_articles(ledger: Ledger, rows: Source[Article], report: Report, progress: Progress) -> None:
    """An article replaces the one with its ID. One that the source no longer lists stays: see `remove_articles`."""
    turns, seen = Turns.at(ledger, dry_run=report.dry_run), dict[str, str]()

    async def save(tx: Transaction, one: _Given) -> None:
        at = one.article.updated_at or now()
        await articles.save(tx, one.article.article_id, one.title, one.url, one.sections, at=at, by=imports.AUTHOR)

    for batch in batches(rows, _BATCH):
        given = [row if isinstance(row, Unusable) else _prepare(row, seen) for row in batch]
        report.skipped += [one for one in given if isinstance(one, Unusable)]
        async with turns.read() as tx:
            usable = [await _without_erased(tx, one) for one in given if isinstance(one, _Given)]
            changed = [one for one in usable if await _count(tx, one, report)]
        await turns.each([] if report.dry_run else changed, save)
        report.rows += len(batch)
        progress(report.rows, len(rows))


async def remove_articles(ledger: Ledger, article_ids: Iterable[str]) -> int:
    """Returns how many of them there were."""
    removed = 0

    async def remove(tx: Transaction, article_id: str) -> None:
        nonlocal removed
        removed += await articles.remove(tx, article_id, by=imports.AUTHOR)

    await Turns.at(ledger).each(article_ids, remove)
    return removed


def _prepare(article: Article, seen: dict[str, str]) -> _Given | Unusable:
    if earlier := seen.get(article.article_id):
        return Unusable(article.where, f"{earlier} has the same name; rename one of them")
    seen[article.article_id] = article.where
    title = " ".join(article.title.split())
    sections = sections_of(article.html, title)
    if not sections:
        return Unusable(article.where, "it has no text")
    if len(sections) > MAX_SECTIONS:
        return Unusable(article.where, f"it has more than {MAX_SECTIONS} sections; split it into several articles")
    # With a secret in it masked, a link would lead nowhere.
    url = article.url if is_link(article.url) and clean(article.url) == article.url else ""
    return _Given(article, clean(title)[:MAX_HEADING] or "Untitled", url, sections)


async def _without_erased(tx: Transaction, one: _Given) -> _Given:
    texts = [text for section in one.sections for text in (section.heading, section.text)]
    said = await remnants.masked(tx, [one.title, one.url, *texts], None)
    sections = [Section(said[section.heading], said[section.text]) for section in one.sections]
    return replace(one, title=said[one.title], url=one.url if said[one.url] == one.url else "", sections=sections)


async def _count(tx: Transaction, one: _Given, report: Report) -> bool:
    """Whether it is new or has changed."""
    held = await articles.get(tx, one.article.article_id)
    changed = held is None or not await articles.is_current(tx, held, one.title, one.url, one.sections)
    report.count(new=held is None, changed=changed)
    if one.article.url and not one.url:
        report.warn(one.article.where, "without its link, which holds a secret or a name or isn't a web address")
    return changed
