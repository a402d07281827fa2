"""Which words are plain English, and which are borne by people. The lists are libraries', and load on first use."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.resources import files

from memory.values.identifiers import as_spoken, fold
from memory.values.phrasing import ORDINARY_WORDS

# Faker's lists for these hold names in everyday use. Its others reach back to Ransom, Pearl and Major.
_EVERYDAY = ("en_US", "en_GB", "en_IN", "en_NZ", "es_MX", "fr_FR", "pt_BR")
_FURTHER = """en en_IE en_KE en_PK cs_CZ da_DK de_CH de_DE es_CO es_ES fr_BE fr_DZ id_ID ig_NG it_IT ja_JP nl_BE nl_NL
pl_PL pt_PT ro_RO sv_SE tr_TR yo_NG zh_CN"""
# Tools that people talk about as if they were people, and that a list takes for one.
_PRODUCTS = """alexa apache cassandra catalina cisco claude cortana dell django eudora gmail hudson jenkins jira kafka kodi linus
lotus monterey norton okta oracle outlook sentry sierra siri sophos tata tesla ventura vista"""


@dataclass(frozen=True)
class Lexicon:
    """All folded. The dictionary has well-known names too, so a word may be in it and in a list of names."""

    dictionary: frozenset[str]
    everyday_given: frozenset[str]
    given: frozenset[str]
    spoken_given: frozenset[str]
    family: frozenset[str]
    products: frozenset[str]
    street_words: frozenset[str]

    def is_word(self, folded: str) -> bool:
        return folded in self.dictionary

    def is_given(self, folded: str) -> bool:
        """A list has one spelling of a romanised name, and people use several: Jyoti, Jyothi."""
        is_respelt = len(folded) > 4 and not self.is_word(folded) and as_spoken(folded) in self.spoken_given
        return is_respelt or folded in self.given

    def is_name(self, folded: str) -> bool:
        return self.is_given(folded) or folded in self.family


@cache
def lexicon() -> Lexicon:
    words = json.loads(gzip.decompress(files("spellchecker").joinpath("resources/en.json.gz").read_bytes()))
    products, locales = frozenset(_PRODUCTS.split()), (*_EVERYDAY, *_FURTHER.split())
    given = _listed("person", locales, "first_names", "first_romanized_names") - products
    return Lexicon(
        dictionary=ORDINARY_WORDS.union(products, (word for word in words if "'" not in word)),
        everyday_given=_listed("person", _EVERYDAY, "first_names") - products,
        given=given,
        spoken_given=frozenset(map(as_spoken, _listed("person", ("en_IN", "en_PK"), "first_names"))),
        family=_listed("person", locales, "last_names", "last_romanized_names") - products,
        products=products,
        street_words=_listed("address", ("en_US",), "street_suffixes"),
    )


def _listed(topic: str, locales: Iterable[str], *lists: str) -> frozenset[str]:
    providers = [import_module(f"faker.providers.{topic}.{locale}").Provider for locale in locales]
    found = (fold(entry) for provider in providers for name in lists for entry in getattr(provider, name, ()))
    return frozenset(word for word in found if len(word) > 2 and word.isalpha())
