import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn, verhoeff

from memory.privacy.masking import MASK, mask_reply, mask_secrets

# The secret in each line is between « and ».
SECRETS = """
paid with «4111 1111 1111 1111» yesterday
card «4111-1111-1111-1111» 12/27 cvv «123»
«5555555555554444» was charged twice
amex «3782 822463 10005», CVV: «1234»
«4111 1111 1111 1111» 1227
her card is «4111 1111 1111 1112»
«4111\u00a01111\u00a01111\u00a01111»
«౪౧౧౧ ౧౧౧౧ ౧౧౧౧ ౧౧౧౧»
<tel:«4111111111111111»|«4111111111111111»>
aadhaar «1234 5678 9012» for kyc
Aadhar no: «123456789012»
kyc done with «2341 2341 2346»
id proof «234123412346»
OTP is «482913»
otp «4821»
OTP-«482913»
otp: *«482 913»*
«482913» is the otp
«482913» is your SwiftNet verification code
the OTP for the payment of Rs. 1179 is «4821»
got the otp on 9876543210, she read out «482913» twice
the code is «482913»
one-time password: «55210»
upi pin is «482913»
ATM PIN «4821»
wps pin «12345670»
pin code «4821» opens the app
pwd is «sunflower»
pwd «Ravi@123»
password: '«two words»'
password is "«correct horse battery»" he says
Password = «hunter2»
*Password:* «hunter»
*password*: `«blue sky 9»`
wifi password is *«Ravi@2026»*
wifi password is «9876543210».
wifi pass «ravi1234»
password - «Tiger#99»
changed the wifi password to «Monsoon2026» and it connected
changed the wifi password to «mangotree»
password was reset to «Temp1234», told her
changed password from «oldpass1» to «newpass2»
the password for SwiftNet_5G is «lakshmi1958»
SSID SwiftNet_5G password «abcd1234» on 192.168.0.1
«Ravi@123» is the wifi password
use «hunter22» as the password
she tried the password, which she says is «Summer@2026», twice
PPPoE user sn1001@swiftnet pw «k8s7d6f5»
router login admin/«admin»
creds: ravi / «S3cret!x»
http://admin:«p@ss1»@192.168.0.1/setup
http://192.168.0.1/login?user=admin&password=«letmein»&next=1
Wifi pw: «Sunny Day 42»
password is «Ravi 1234»
her password's «mango123»
pwd-«ravi123»
his password, «hunter2», fails
the password she uses is «mangotree»
with password '«blue sky»'
code «482913» came by sms
wpa_passphrase=«mangotree»
{"ssid": "Home", "wifiPassword": "«mango tree»", "channel": 6}
<KeyPassphrase>«mangotree»</KeyPassphrase>
Key Content            : «mangotree»
network key is «A1B2C3D4E5»
Passwort ist «Sommer2026»
Das WLAN-Passwort lautet «sonnenblume»
Passwort auf «Winter!77» geändert
Kennwort für den Router: «geheim99»
la contraseña es «girasol12»
mot de passe : «tournesol»
a senha é «girassol7»
wachtwoord is «zonnebloem»
пароль: «подсолнух1»
Bestätigungscode ist «482913»
curl -H "Authorization: Bearer «a1b2c3d4e5f6»" fails
Authorization: Basic «dXNlcjpodW50ZXIy»
sent bearer «9f8e7d6c5b4a» instead
the token is «5f4dcc3b5aa765d61d8327deb882cf99»
https://files.example/a.csv?sig=«k3J9x0Qm2LpA7»&v=2
password is «<mailto:Ravi@1.in|Ravi@1.in>»
""".strip().split("\n")
SECRETS += ["ssid: Home\npassword: «mangotree»\nchannel: 6", "password:\n«mangotree»", "pwd: ```«a b c1»```"]

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3Hd5Fg0JsA"
KEYS = [
    *(prefix + RANDOM for prefix in ("sk_" + "live_", "sk_" + "test_", "gsk" + "_", "glpat" + "-", "whsec" + "_")),
    "ghp" + f"_{RANDOM}abcd",
    "AKIA" + "QW3RT7YU2OP5AS8D",
    "xoxb" + "-1234-5678-" + RANDOM[:24],
    "SG" + f".{RANDOM[:22]}.{RANDOM}{RANDOM[:11]}",
    "eyJ" + f"hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    "https://hooks.slack" + f".com/services/T01/B02/{RANDOM[:24]}",
    "0123456789abcdef" * 2 + "-us12",
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM * 2}\n{RANDOM}\nAb==\n-----END RSA PRIVATE KEY-----",
    RANDOM,
]
SECRETS += [f"replaced «{key}» in the settings." for key in KEYS]

HARMLESS = """
Passwort ist falsch
la contraseña es incorrecta
the SCIM bearer token belonged to an admin
set the registry key HKEY_LOCAL_MACHINE to 1
toggle mail.server.default.check_all_folders_for_new2
commit 9fceb02d0ae598e95dc970b74767f19372d61af8 on AP3802IEK9X
see https://docs.example/d/x7Kq2Lm9Zp4Rt8Vw1Yb6Nc3Hd5Fg0JsA/edit
request 123e4567-e89b-12d3-a456-426614174000 failed
router at 192.168.0.1, DNS 8.8.8.8, MAC A4:2B:B0:11:22:33
joined SwiftNet_5G on firmware 1.3.6 Build 20230615
ticket T-48213 for SN-1001, refund of ₹1,179.00 or Rs 1179
call +91 98765 43210 or +919876543210 or 919876543210 or 09876543210
error code 651, then error 0x800CCC0E
the error code is 691234
PIN code 500081
Madhapur, Hyderabad, PIN 500081
her area pin is 530017
UTR 234123412346 shows paid
IMEI 490154203237518
password reset didn't work
password is not accepted
the password is wrong.
password is correct, but it keeps asking
password was changed on 2026-06-14
password is case sensitive
password is *not* working
forgot password for SN-1001
password for SwiftNet_5G is too short
password reset link sent to ravi@example.com
sent the password to 9876543210
changed the password to something stronger
needs a password to connect
wrong password error 691
what is the password?
password: not shared
OTP not received on 9876543210
OTP not coming since 10:30, ticket 482913
otp sent to number ending 4321
OTP failed for the payment of Rs 1179
speed test pass 100mbps
http://192.168.0.1:8080/admin
""".strip().split("\n")

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


def in_fours(number, gap):
    return gap.join(number[i : i + 4] for i in range(0, len(number), 4))


@pytest.mark.parametrize("marked", SECRETS)
def test_a_secret_is_masked_and_the_rest_of_the_message_is_kept(marked):
    pieces = marked.replace("»", "«").split("«")
    expected = "".join(MASK if index % 2 else piece for index, piece in enumerate(pieces))
    assert mask_secrets("".join(pieces)) == expected
    assert mask_secrets(expected) == expected


@pytest.mark.parametrize("text", HARMLESS)
def test_what_an_agent_needs_later_is_left_alone(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("previous", "text", "expected"),
    [
        ("can you get the OTP from her?", "482913", MASK),
        ("what's the otp", "she says 4821", f"she says {MASK}"),
        ("cvv?", "123", MASK),
        ("what is the wifi password?", "mangotree", MASK),
        ("please share the PPPoE password", "it's `k8s7d6f5`", f"it's `{MASK}`"),
        ("need his aadhaar", "1234 5678 9012", MASK),
        ("what is the wifi password?", "checking", "checking"),
        ("what is the wifi password?", "no idea, see SN-1001", "no idea, see SN-1001"),
        ("did the password change help on the router?", "nah", "nah"),
        ("did the OTP come?", "no, ticket 482913 is open", "no, ticket 482913 is open"),
        ("what's her pin code?", "500081", "500081"),
        ("which error does it show?", "482913", "482913"),
    ],
)
def test_a_bare_reply_is_masked_only_when_a_secret_was_asked_for(previous, text, expected):
    assert mask_reply(text, previous) == expected


@seeded
@given(st.sampled_from(["4", "51", "60", "65", "81"]), digits(15), st.sampled_from(["", " ", "-"]))
def test_every_valid_card_is_masked_however_it_is_spaced(issuer, rest, gap):
    body = (issuer + rest)[:15]
    assert mask_secrets(f"used {in_fours(body + luhn.calc_check_digit(body), gap)} today") == f"used {MASK} today"


@seeded
@given(st.sampled_from("2345678"), digits(10), st.sampled_from(["", " ", "-"]))
def test_every_valid_aadhaar_number_is_masked_without_being_named(first, rest, gap):
    number = first + rest + verhoeff.calc_check_digit(first + rest)
    assert mask_secrets(f"gave {in_fours(number, gap)} today") == f"gave {MASK} today"


@seeded
@given(st.sampled_from(["+91", "+91 ", "+91-", "91", "0", ""]), st.sampled_from("6789"), digits(9), st.ip_addresses())
def test_phone_numbers_and_addresses_are_never_masked(prefix, first, rest, address):
    text = f"call {prefix}{first}{rest} about {address}"
    assert mask_secrets(text) == text


WORDS = "password pwd otp pin cvv card aadhaar is to from changed the : = ' \" ` * / admin"
FRAGMENTS = [*WORDS.split(), "\n", MASK]
FRAGMENTS += ["4821", "482913", "4111 1111 1111 1111", "Ravi@123", "mango", "2341 2341 2346", ".", ","]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12), st.sampled_from([" ", ""]))
def test_masking_twice_is_the_same_as_masking_once(fragments, gap):
    once = mask_secrets(gap.join(fragments))
    assert mask_secrets(once) == once


@pytest.mark.parametrize("filler", ["1", "1 ", "password ", "otp is ", "'", "a://", " "])
def test_a_secret_is_found_at_the_end_of_the_longest_slack_message(filler):
    assert "hunter22" not in mask_secrets(filler * (40_000 // len(filler)) + ".\npwd is hunter22")
