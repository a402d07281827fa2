"""What well-known products are for, since people say "MySQL instead" and leave out "for the database"."""

import re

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


def use_of(words: str) -> str:
    """ "database" for "Postgres 16"; "" where the words name no known product, or products of several kinds."""
    uses = [use for use, pattern in _PATTERNS.items() if pattern.search(words)]
    return uses[0] if len(uses) == 1 else ""
