"""What is kept, and what replaces what, without a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.desk.projects import matters, statements

KEPT = {
    "decision": [
        "We decided to deploy on Azure Container Apps because our logins are already there.",
        "we're going with Postgres for the billing database",
        "Going with Razorpay, their UPI support is better",
        "OK, let's go with the staged roll-out.",
        "Switched to MySQL for the billing database",
        "Lambda didn't scale, so we switched to ECS.",
        "*Decision:* the cut-over is on 14 March",
        "After the review we’ve agreed to freeze the API until April.",
        "We decided not to use Kafka.",
        "We chose Grafana over Kibana.",
        "I'll go with Azure Container Apps as the deployment target.",
        "We will deploy to Azure Container Apps.",
        "We moved the firmware roll-out to Friday.",
        "Azure is cheaper. So we're going with it. Any objections?",
        "After we tried Lambda and it didn't work, we decided to use ECS.",
        "When the pilot ended we decided to keep the old portal.",
        "Arjun and Meera decided to skip the beta.",
        "In May we decided to bill monthly.",
        "The deployment target is Azure Container Apps, because the team already has a subscription.",
        "Deployment target: Fly.io",
        "It's decided, we ship on the 14th.",
        "After talking to finance we are moving billing to Chargebee.",
        "ok final answer, Postgres it is",
        "We ended up choosing Twilio because MSG91 had no DLT support",
        "Meera approved the move to Razorpay.",
        "We're deploying to Cloud Run because it scales to zero.",
        "The plan is to migrate prepaid customers first, because they have no open invoices.",
        "We will keep the old portal until March.",
        "Decision made: we stay on Zoho",
        "We are standardising on Python 3.12.",
        "Let's go ahead with option B, the phased cut-over.",
        "Final: invoices stay in Tally",
        "We decided to go with Azure, can you deploy it?",
        "We decided in the meeting to use the coffee-shop plan for small businesses",
    ],
    "configuration": [
        "Set the batch size to 50",
        "Timeout is now 45s",
        "batch_size=200 in prod now",
        "I raised the gateway timeout from 30s to 60s after the errors",
        "The retry limit is now set to 5.",
        "Disabled auto-update on the pilot routers",
    ],
    "outcome": [
        "Tried the blue-green deploy, it failed on the health check",
        "We tested firmware 2.1 on ten routers. Three of them crashed.",
        "The roll-out to Guntur failed because of a bad checksum",
        "Root cause: the certificate had expired",
        "Rolled back 2.1 in Guntur, it bricked 12 routers",
        "The rollback worked, error rate is back to normal",
        "The canary went fine, no errors in 24h",
        "Restarting the OLT didn't help",
        "Increasing the timeout fixed the 504s",
        "Migration of batch 1 is done, 3 of 5000 accounts failed",
        "Turns out the outage was caused by an expired cert",
        "We tried Lambda but cold starts were 4s",
    ],
}
CHATTER = [
    "gm all",
    "Should we go with Postgres?",
    "have we decided on the database",
    "Did we switch to MySQL?",
    "I think we should go with Postgres",
    "Maybe we decided too early, not sure",
    "I suggest going with Azure.",
    "I'd recommend switching to ECS.",
    "You could set the timeout to 30.",
    "Suggestion: set the timeout to 30",
    "If it fails again, we'll switch to ECS",
    "We'll switch to ECS if it fails again",
    "We haven't decided on a vendor yet",
    "Nothing is decided: we meet on Monday",
    "The decision is pending",
    "We need to decide on the database",
    "We decided to get biryani for lunch",
    "I'm going with Meera to the Guntur office",
    "Let's move on to the next item",
    "I'll try the deploy after the stand-up",
    "Can you set the timeout to 30",
    "> We decided to use Oracle\nwho wrote this",
    "Set up a call with the vendor to discuss it",
    "I tried calling you but you didn't pick up",
    "Agreed, that makes sense",
    "let's move the standup to 11",
    "we'll run late today",
    "Let's stay on the call",
    "I decided to leave early today",
    "We'll keep you posted",
    "Let's use this thread for updates",
    "The database is DOWN",
    "The database is slow today",
    "I think the platform is Azure",
    "You said we chose Azure, can you confirm?",
    "Hope the rollout went fine",
    "Options:\n- Set the timeout to 30\n- Switch to ECS",
]
REPLACES = [
    ("The deployment target is Azure Container Apps", "The deployment target is Fly.io"),
    ("Decision: cut-over is on 14 March", "Decision: cut-over moves to 21 March"),
    ("We decided to deploy to Azure", "We are no longer deploying to Azure; we decided on AWS"),
    ("We chose Chargebee as the billing platform", "We now use Zoho as the billing platform"),
    ("We chose Azure as the platform", "We chose AWS as the platform"),
    ("We chose Azure for deployment", "We decided to deploy on AWS instead"),
    ("We decided to deploy to Azure on Monday", "We decided to deploy to AWS"),
    ("We decided to ship firmware 2.1", "We decided to ship firmware 2.2 instead"),
    ("We decided to migrate prepaid customers first", "We decided to migrate postpaid customers first"),
    ("Let's deploy to AKS.", "Scratch that, let's deploy to App Service."),
    ("Decisions:\n- Use Twilio for SMS", "We're switching SMS to MSG91"),
    ("We decided to deploy on AWS Lambda because it is cheap", "We decided to deploy on Azure Container Apps"),
    ("Decision: the deployment target is AWS", "We decided to deploy to Azure"),
    ("We're going with Postgres for the billing database", "Switched the billing database to MySQL"),
    ("We're going with Postgres for the billing database", "We decided to use MySQL as the billing DB"),
    ("We're going with Postgres for the billing database", "Change of plan: the database will be MySQL"),
    ("We decided to use Postgres for the billing database", "We switched from Postgres to MySQL"),
    ("We chose Stripe", "We decided on Razorpay instead of Stripe"),
    ("We chose Stripe for payments", "We replaced Stripe with Razorpay"),
    ("We decided to use Kafka", "We decided not to use Kafka after all"),
    ("We decided not to use Kafka", "We decided to use Kafka"),
    ("Set the batch size to 50", "Set batch size to 200, as the queue is keeping up"),
    ("Set the batch size to 50", "Raised the batch size from 50 to 200"),
    ("We decided to roll out the firmware on Tuesday", "We moved the firmware roll-out to Friday"),
    ("We decided to keep logs for 30 days", "We decided to keep logs for 90 days"),
    ("Enabled auto-update on the pilot routers", "Disabled auto-update on the pilot routers"),
    ("We decided to deploy on AWS Lambda", "We switched to ECS because Lambda's cold starts were too slow"),
    ("For the queue, we chose RabbitMQ", "We're going with SQS for the queue"),
    ("Use Postgres 15 for the ledger", "Use Postgres 16 for the ledger"),
    ("We decided to deploy on AWS", "The deployment target is now Azure"),
    ("We decided to deploy the billing service on AWS", "We will deploy the billing service to Azure instead of AWS"),
    ("We decided to deploy on AWS ECS", "We changed our mind: we will deploy on Azure Container Apps instead."),
    ("We decided to deploy on Azure App Service", "We decided to deploy on Azure Container Apps"),
    ("We decided to use Azure Container Apps as the deployment target", "We decided to deploy on AWS Fargate"),
    ("We decided to roll out firmware 2.1 in batches of 50", "We decided to roll out firmware 2.1 in batches of 200"),
    (
        "We decided to host the status page on Netlify",
        "We decided to move the status page to Cloudflare Pages instead of Netlify",
    ),
]
STANDS = [
    ("We decided to deploy on Azure", "We decided to deploy on Fridays"),
    ("We decided to deploy on Azure", "We decided to deploy with Terraform"),
    ("We decided to deploy on Azure", "We decided to deploy on Azure Container Apps"),
    ("We decided to deploy on Azure", "We decided not to deploy on AWS"),
    ("We decided to deploy on Azure", "We also decided to deploy on AWS"),
    ("We decided to deploy the API on Azure", "We decided to deploy the website on Netlify"),
    ("We're going with Postgres for the billing database", "We're going with Redis for the session cache"),
    ("We're going with Postgres for the billing database", "Switched the analytics database to ClickHouse"),
    ("We're going with Postgres for billing", "We switched from Postgres to ClickHouse for analytics"),
    ("We're going with Postgres for the database", "Switched the staging database to SQLite"),
    ("We chose Stripe", "We chose Grafana"),
    ("We chose Stripe", "We switched to Grafana"),
    ("Set the batch size to 50", "Set the batch timeout to 50"),
    ("Set the workers to 3", "Changed the retries from 3 to 5"),
    ("Set the staging timeout to 30", "Set the production timeout to 60"),
    ("Set the Stripe timeout to 30", "We switched from Stripe to Razorpay"),
    ("We decided to talk to Cisco", "We decided to talk to Juniper"),
    ("We decided to add monitoring to the API", "We decided to add monitoring to the worker"),
    ("We decided to roll out to Guntur on Monday", "We decided to roll out to Vizag on Friday"),
    ("We decided to use Postgres for the ledger", "We decided to use Postgres for the ledger, as agreed"),
    ("Set the timeout to 30 on staging", "Set the timeout to 60 on production"),
    ("We decided to deploy on Azure for staging", "We decided to deploy on AWS for production"),
    ("We decided to deploy on Azure in staging", "We decided to deploy on AWS in production"),
    ("We decided to use Terraform for the deployment", "We decided to deploy on Azure"),
    ("Set the Guntur batch to 50", "We decided to use 50 spare routers instead of 20"),
]


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in KEPT.items() for text in texts])
def test_what_is_durable_is_kept_in_its_own_words(kind, text):
    assert [(one.kind, one.text) for one in statements.durable(text)] == [(kind, text)]


@pytest.mark.parametrize("text", CHATTER)
def test_questions_suggestions_and_small_talk_are_not_kept(text):
    assert statements.durable(text) == []


def test_two_decisions_in_a_message_are_kept_apart_each_with_its_reason():
    first, second = "We decided to deploy on Azure. It is cheaper.", "We chose Postgres for the ledger. We know it."
    assert [one.text for one in statements.durable(f"{first} {second}")] == [first, second]


def test_each_item_under_a_heading_of_decisions_is_a_decision():
    kept = statements.durable("*Decisions from today's review:*\n• Razorpay for UPI\n• Invoices stay in Zoho")
    assert [(one.kind, one.text.rpartition("• ")[2]) for one in kept] == [
        ("decision", "Razorpay for UPI"),
        ("decision", "Invoices stay in Zoho"),
    ]


@pytest.mark.parametrize(("earlier", "later"), REPLACES)
def test_a_later_decision_on_the_same_matter_replaces_the_earlier(earlier, later):
    assert statements.asked_to_keep(later)[0].kind in statements.CHOICES
    assert matters.replaced(matters.read(later), [matters.read(earlier)]) == [0]


@pytest.mark.parametrize(("earlier", "later"), STANDS)
def test_a_decision_on_another_matter_replaces_nothing(earlier, later):
    assert matters.replaced(matters.read(later), [matters.read(earlier)]) == []


def test_a_change_that_could_mean_either_of_two_decisions_replaces_neither():
    earlier = [matters.read(f"Set the {place} timeout to 30") for place in ("staging", "production")]
    assert matters.replaced(matters.read("Changed the timeout to 60"), earlier) == []


WORDS = sorted({word for pair in REPLACES + STANDS for text in pair for word in text.split()} | set(".:,?\n>"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=14).map(" ".join))
def test_any_text_is_kept_whole_on_request_and_never_replaces_itself(text):
    kept = statements.asked_to_keep(text)
    assert " ".join(one.text for one in kept).split() == text.split()
    assert matters.replaced(matters.read(text), [matters.read(text)]) == []
