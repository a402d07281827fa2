"""Which words are plain English, and which are borne by people. The lists are libraries', and load on first use."""

import gzip
import json
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.resources import files

from anyascii import anyascii

from memory.values.identifiers import WORD, as_spoken, fold
from memory.values.phrasing import ORDINARY_WORDS

# Faker's lists for these hold names in everyday use. Its others reach back to Ransom, Pearl and Major.
_EVERYDAY = ("en_US", "en_GB", "en_IN", "en_NZ", "es_MX", "fr_FR", "pt_BR")
_FURTHER = """en en_IE en_KE en_PK cs_CZ da_DK de_CH de_DE es_CO es_ES fr_BE fr_DZ id_ID ig_NG it_IT ja_JP nl_BE nl_NL
pl_PL pt_PT ro_RO sv_SE tr_TR yo_NG zh_CN"""
_SOUTH_ASIAN = ("en_IN", "en_PK", "bn_BD", "gu_IN", "hi_IN", "mr_IN", "ne_NP", "or_IN")
# Tools that people talk about as if they were people, and that a list takes for one.
_PRODUCTS = """alexa apache cassandra catalina cisco claude cortana dell django eudora gmail hudson jenkins
jira kafka kodi linus lotus monterey norton okta oracle outlook sentry sierra siri sophos tata tesla ventura vista"""


@dataclass(frozen=True)
class Lexicon:
    """All folded. The dictionary has well-known names too, so a word may be in it and in a list of names.

    `dictionary` holds its words' hashes, sorted, which take a tenth of the memory of a set.
    """

    dictionary: Sequence[int]
    everyday_given: frozenset[str]
    given: frozenset[str]
    spoken_given: frozenset[str]
    family: frozenset[str]
    products: frozenset[str]
    street_words: frozenset[str]

    def is_word(self, folded: str) -> bool:
        at = bisect_left(self.dictionary, hash(folded))
        return hash(folded) in self.dictionary[at : at + 1]

    def is_given(self, folded: str) -> bool:
        """A list has one spelling of a romanised name, and people use several: Jyoti, Jyothi."""
        is_respelt = len(folded) > 4 and not self.is_word(folded) and _sound(folded) in self.spoken_given
        return is_respelt or folded in self.given

    def is_name(self, folded: str) -> bool:
        return self.is_given(folded) or folded in self.family


@cache
def lexicon() -> Lexicon:
    """Takes most of a second the first time, so a caller who will hold the write lock asks for it beforehand."""
    products, locales = frozenset(_PRODUCTS.split()), (*_EVERYDAY, *_FURTHER.split())
    dictionary, hurried = _dictionary(products)
    given = _listed("person", locales, "first_names", "first_romanized_names") - products
    romanised = _listed("person", _SOUTH_ASIAN, "first_names")
    return Lexicon(
        dictionary=dictionary,
        everyday_given=_listed("person", _EVERYDAY, "first_names") - products,
        given=given,
        spoken_given=frozenset(sound for sound in map(_sound, romanised) if len(sound) > 3),
        family=_listed("person", locales, "last_names", "last_romanized_names") - products - hurried,
        products=products,
        street_words=_listed("address", ("en_US",), "street_suffixes"),
    )


def _dictionary(products: Iterable[str]) -> tuple[Sequence[int], set[str]]:
    """With the words that are typed without their apostrophe: "cant" is also a surname."""
    words = json.loads(gzip.decompress(files("spellchecker").joinpath("resources/en.json.gz").read_bytes()))
    hurried = {word.replace("'", "") for word in words if word.endswith("n't")}
    plain = ORDINARY_WORDS.union(products, hurried, (word for word in words if "'" not in word))
    return array("q", sorted(map(hash, plain))), hurried


def _listed(topic: str, locales: Iterable[str], *lists: str) -> frozenset[str]:
    providers = [import_module(f"faker.providers.{topic}.{locale}").Provider for locale in locales]
    found = (fold(entry) for provider in providers for name in lists for entry in getattr(provider, name, ()))
    return frozenset(word for word in found if len(word) > 2 and WORD.fullmatch(word))


def _sound(name: str) -> str:
    """Without "a", which Indian scripts mostly leave unwritten."""
    return as_spoken(anyascii(name).lower()).replace("a", "")
