"""A text's stems, and what well-known products are for."""

import re

_TOKEN = re.compile(r"\d+(?:\.\d+)+|[^\W_](?:[^\W_]|[\u0900-\u0dff])*")
# What agents wrap around a step, and the many verbs for "set".
_FILLER = frozenset(
    """a after again all already also an and as ask asked at be been by change changed changes changing confirmed
    customer cx did do doing done fine fix fixed fixes for from good got had has have he her him his i in into is issue
    it its just me my now of ok okay our please problem put resolved s set setting she so solved sorted switch switched
    switching that the their them then they this to told tried try trying use used using was we were which with work
    worked working works you your""".split()  # noqa: SIM905
)
_SYNONYMS = {"reboot": "restart", "rtr": "router", "fw": "firmwar", "pwd": "password"}
_PRODUCTS = {
    "hosting": (
        r"aws(?! (?:s[enq]s|s3|rds))|azure(?! (?:devops|monitor|sql|ad|blob|openai|key))|gcp|google cloud|heroku|"
        r"fly\.io|(?-i:Render|Railway)|netlify|vercel|digital ?ocean|hetzner|cloud run|fargate|lambda|ecs|eks|aks|gke|"
        r"app service|container apps"
    ),
    "database": (
        r"postgres(?:ql)?|mysql|mariadb|sqlite|mongo(?:db)?|dynamo(?:db)?|cosmos ?db|"
        r"cockroach(?:db)?|sql server"
    ),
    "payments": r"stripe|razorpay|adyen|paypal|payu|cashfree|braintree",
    "queue": r"kafka|rabbitmq|sqs|nats|pub/sub|service bus",
    "cache": r"redis|memcached|valkey",
    "monitoring": r"datadog|grafana|new relic|zabbix|nagios",
    "ci": r"jenkins|github actions|gitlab ci|circleci|azure devops",
    "provisioning": r"terraform|pulumi|bicep|cloudformation|ansible",
    "language": r"python|java|typescript|golang|kotlin|(?-i:Rust|Ruby)",
}
_PATTERNS = {use: re.compile(rf"\b(?:{names})\b", re.IGNORECASE) for use, names in _PRODUCTS.items()}


def _stem(word: str) -> str:
    if len(word) > 3 and word.isalpha() and not word.endswith("ss"):
        word = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)
        word = re.sub(r"(?<=\w{2})([gnpt])\1$", r"\1", word)
    return _SYNONYMS.get(word, word)


def key_words(text: str) -> list[str]:
    """The stems that carry a step's meaning, in order, each once."""
    text = re.sub(r"\[[a-z -]+\]", " ", text.casefold().replace("n't", " not").replace("wi-fi", "wifi"))
    return list(dict.fromkeys(_stem(word) for word in _TOKEN.findall(text) if word not in _FILLER))


def use_of(words: str) -> str:
    """ "database" for "Postgres 16"; "" where the words name no known product, or products of several kinds."""
    uses = [use for use, pattern in _PATTERNS.items() if pattern.search(words)]
    return uses[0] if len(uses) == 1 else ""
