"""Each kind of place where a secret stands, with drawn secrets, and what only looks like one."""

import base64
import random
import re
import time

import pytest

from email_me.scrub import scrub, scrub_file
from letters.secret_forms import (
    ALPHABETS,
    ENCODED,
    LOOSE,
    PRINTABLE,
    QUOTABLE,
    QUOTED,
    UNQUOTED,
    filled,
    passwords,
    private_key,
    shows,
)

DRAWS = 60
ORDINARY = [
    "**Password:** must be twelve characters or longer.",
    "**Password:** required",
    "- `token`: `str`, or `None` for a guest",
    "The password is incorrect, the token is URL-encoded and the secret was rotated on 2026-03-01.",
    "Reset the password for robin@example.test to something longer.",
    "The password is hashed with PBKDF2-HMAC-SHA256.",
    "On that machine the login page asks for a password twice.",
    "密码：请联系管理员重置",
    "| Field | Rule |\n|---|---|\n| Password | required |\n| API key | `OPENAI_API_KEY` |",
    "| Variable | Default | Since |\n|---|---|---|\n| `DB_PASSWORD` | (none) | v1.12.0 |",
    "| Password reset | #1234 | 9fceb02 |\n| password | VARCHAR(255) | NOT NULL |",
    "password: ${DB_PASSWORD:?required}",
    "--- PASS: TestAES128GCMRoundTrip (0.00s)",
    "DB_PASSWORD_FILE=/run/secrets/db PASSWORD_MIN_LENGTH=12 TOKEN_URL=https://example.test/oauth2",
    "PASSWORD_HASHER=argon2 SECRET_NAME=shop-db-7f9c6d5b8x ACCESS_TOKEN_EXPIRE_MINUTES=30",
    "DB_PASSWORD=$VAULT_DB_PASSWORD PW=$K8S_PW TOKEN=%GH_TOKEN% PASSWORD=$1 SECRET=${secret}",
    "DB_PASSWORD=********",
    "password: *database_password",
    "password: !vault |",
    'password: "{{ vault_db_pw }}"',
    'url = "password=%(password)s" % settings',
    'password = getpass("Password: ").strip()',
    "if not token:\n    return b64decode(x)",
    "$password = $_POST['password'];",
    "define('DB_PASSWORD', getenv('DB_PASSWORD'));",
    "<password>${env.DEPLOY_PASSWORD}</password>",
    "<credentials>\n  <user>robin</user>\n</credentials>",
    '<input type="password" name="password" value="">',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: shop-db\n      key: password",
    "apiVersion: v1\nkind: ConfigMap\ndata:\n  mode: fast\n---\napiVersion: v1\nkind: Secret\ntype: Opaque",
    "--- a/.env.example\n+++ b/.env.example\n@@ -1 +1 @@\n-PORT=80\n+PORT=8080",
    "\n".join(["9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"] * 3),
]


def leaks(form, secrets):
    scrubbed = {secret: scrub(filled(form, secret)) for secret in secrets}
    assert [text for text in scrubbed.values() if scrub(text) != text] == []
    return [secret for secret, text in scrubbed.items() if shows(secret, text)]


@pytest.mark.parametrize("form", UNQUOTED)
def test_no_drawn_password_gets_through_without_quotes(form):
    assert leaks(form, passwords(form, [*ALPHABETS, PRINTABLE], DRAWS)) == []


@pytest.mark.parametrize("form", QUOTED)
def test_no_drawn_password_gets_through_in_quotes(form):
    assert leaks(form, passwords(form, [*ALPHABETS, QUOTABLE], DRAWS)) == []


@pytest.mark.parametrize("form", LOOSE)
def test_no_drawn_password_gets_through_in_prose_or_under_a_weak_name(form):
    assert leaks(form, passwords(form, ALPHABETS, DRAWS)) == []


@pytest.mark.parametrize("form", ENCODED)
def test_no_encoded_secret_gets_through(form):
    draw = random.Random(form)
    assert leaks(form, [base64.b64encode(draw.randbytes(size)).decode() for size in (10, 24, 32, 3000)]) == []


@pytest.mark.parametrize("start", "$*%{[<(/~.!&#=:-")
@pytest.mark.parametrize("form", ["DB_PASSWORD=@@", "password: @@", '"password": "@@"', "**Password:** @@"])
def test_a_password_may_start_like_a_reference(form, start):
    assert leaks(form, [start + rest for rest in passwords(start, ALPHABETS[:1], 20)]) == []


@pytest.mark.parametrize(
    "form", [*UNQUOTED[:3], *UNQUOTED[5:8], "**Password:** @@", "The password is @@", "| Password | @@ |"]
)
def test_a_password_that_a_person_chose_is_removed(form):
    assert leaks(form, ["hunter22", "Summer2024!", "P@ssw0rd!", "Tr0ub4dor&3", "$uperSecret99"]) == []


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_speaks_of_a_secret_is_left_alone(text):
    assert scrub(text) == text


@pytest.mark.parametrize("width", [64, 70, 76])
@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", "\n+", "\n-", "\n    ", "\nweb_1  | ", " "])
@pytest.mark.parametrize(
    "part", [slice(5, None), slice(5, 9), slice(-3, -1)], ids=["end", "middle", "last lines"]
)
def test_a_keys_body_is_known_without_its_header(part, between, width):
    key, body = private_key(width, width)
    scrubbed = scrub(f"before\n{between.join(key.split(chr(10))[part])}\nafter")
    assert not any(shows(line, scrubbed) for line in body)
    assert scrubbed.startswith("before\n") and scrubbed.endswith("\nafter")


def test_one_line_of_a_key_and_a_key_in_base64_are_known():
    key, body = private_key(1)
    assert scrub(body[7]) == scrub(base64.b64encode(key.encode()).decode()) == "[secret]"


@pytest.mark.parametrize("kind", ["CERTIFICATE", "PUBLIC KEY"])
def test_a_certificate_and_a_public_key_are_left_alone(kind):
    text = re.sub("RSA PRIVATE KEY", kind, private_key(2)[0])
    assert scrub(text) == text


def test_a_patch_shows_only_the_names_in_a_file_that_holds_secrets():
    def patch(path, *lines):
        return "\n".join([f"diff --git a/{path} b/{path}", f"--- a/{path}", f"+++ b/{path}", *lines, ""])

    code = patch("app.py", "@@ -1 +1 @@", "-MODE=slow", "+MODE=fast")
    given = ["@@ -2,2 +2,3 @@ FIRST=zebra", " # was: zebra", "-DSN=zebra", "+export DSN='a zebra'", "+zebra"]
    shown = ["@@ -2,2 +2,3 @@ FIRST=[secret]", " # was: [secret]", "-DSN=[secret]", "+export DSN=[secret]"]
    assert scrub(patch("api/.env", *given) + code) == patch("api/.env", *shown, "+[secret]") + code


def test_a_file_is_judged_by_its_path():
    text = "DSN=zebra\r\n\r\nzebra\r\n"
    assert scrub_file("api/.env", text) == "DSN=[secret]\r\n\r\n[secret]\r\n"
    assert scrub_file("api/.env.example", text) == text


@pytest.mark.parametrize(
    "piece",
    [
        *("key", "password ", "password:\n", "**Password:** `", "<password>", "| password ", "|", " ", "\n"),
        *(
            "the password is a ",
            "tokens: [",
            "passwords:\n ",
            "[tokens]\n",
            "login a / ",
            "a,password\n",
            "sk-",
        ),
        *(
            "sqlplus a/",
            "log in as ",
            "密码为",
            "password: a\n",
            "| login | a:b",
            "user:abcdefg",
            " tokens:\n",
        ),
        *(
            "A" * 64 + "\n",
            "+",
            "data:\n ",
            "+++ b/.env\n",
            "machine a.b ",
            "mysql ",
            "name: token\n",
            "define('",
        ),
    ],
)
def test_time_grows_in_step_with_the_text(piece):
    clues = "password | </ value: data: +++ :// machine login env ( PRIVATE KEY\n"

    def seconds(size):
        text, began = clues + piece * (size // len(piece)), time.process_time()
        scrub(text)
        return time.process_time() - began

    # Eight times the text would take 64 times as long if the time were quadratic.
    assert seconds(80_000) < 24 * seconds(10_000) + 0.2
