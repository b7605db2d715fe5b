import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me import scrub as scrubber
from email_me.scrub import hide, hide_environment, scrub, scrub_all

# Joined here, so that no scanner takes this file for a leak.
RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6tX9b"
PEM = "-----{} OPENSSH PRIVATE KEY-----"
STARTS = ["sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "ghs_", "github_pat_", "glpat-", "hf_", "npm_", "AIza"]
STARTS += ["xoxb-12-", "sk_live_", "xai-", "gsk_", "pypi-AgE", "ya29.", "eyJhbGciOiJ9.eyJzdWIiOiIx."]


@pytest.fixture(autouse=True)
def no_known_secrets(monkeypatch):
    monkeypatch.setattr(scrubber, "_secrets", set())


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("around", ["use {} here", "-{}", "a\n-{}", '"x\\n{}"', "密钥是{}。"])
def test_an_api_key_is_removed_wherever_it_stands(start, around):
    assert scrub(around.format(start + RANDOM)) == around.format("[secret]")


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("DB_PASSWORD={} make", "swordfish"),
        ("export EMAIL_PW='{}'", "abcd efgh ijkl mnop"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfiCY"),
        ("STRIPE_KEY={}", RANDOM),
        ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("password: {}", "hunter2"),
        ("password = {}", "Tr0ub4dor&3"),
        ('password: str = "{}"', "swordfish"),
        ('{{"apiKey": "{}", "n": 1}}', "0123456789abcdef"),
        ('{{\\"password\\": \\"{}\\"}}', "swordfish"),
        ('login(token=token,password="{}")', "swordfish"),
        ('token=login(password="{}")', "swordfish"),
        ("https://example.com/?access_token={}&page=2", RANDOM),
        ("postgres://me:{}@db:5432/shop", "p@ss!word"),
        ("redis://:{}@cache", "swordfish"),
        ("psql --password {} -h db", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("curl -u me:{} https://example.com", "swordfish"),
        ('curl -H "Authorization: Bearer {}"', RANDOM),
        ("密码：{}，请保存", "abc123456"),
    ],
)
def test_a_password_in_an_assignment_or_a_url_is_removed_and_the_rest_kept(text, secret):
    assert scrub(text.format(secret)) == text.format("[secret]")


@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", "\n+", "\n    12\t"])
def test_a_private_key_is_removed_whole(between):
    key = between.join([PEM.format("BEGIN"), RANDOM, RANDOM, "Zm9v==", PEM.format("END")])
    assert scrub(f"before {key} after") == "before [secret] after"


def test_a_private_key_that_was_cut_short_is_removed_too():
    assert scrub(f"{PEM.format('BEGIN')}\n{RANDOM}\n{RANDOM}\nand so on") == "[secret]\nand so on"


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token()",
        "cat docs/system-characterization.md",
        "def login(user, password: str, token: OAuth2Token, secret=None):",
        "connect(password=password, api_key=settings.API_KEY)",
        'api_key = os.environ["OPENAI_API_KEY"]',
        "const token = await fetchToken();",
        'if token == "something-else":',
        'token = "NUMBER"',
        "password1 = password2",
        "max_tokens=4096 TOKENIZERS_PARALLELISM=false",
        "PWD=/home/me/shop OLDPWD=/tmp; cd $PWD",
        'GITHUB_TOKEN=$(gh auth token) PASSWORD="$DB_PASSWORD" make',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your key>",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/app.json",
        "docker login --password-stdin && docker run -u 1000:1000 -p8080:80 app",
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:8080/a@b',
        "git clone ssh://git@example.com:22/me/shop.git",
        "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "session 550e8400-e29b-41d4-a716-446655440000",
        "git switch task-1234-refactor-the-whole-checkout && pip install sk-learn-extras-for-python-3",
        "The password: incorrect. Reset the token, as the secret is stale.",
        "12 tests pass: test_login_2fa, and more",
        f"grep -r '{PEM.format('BEGIN')}' .",
    ],
)
def test_ordinary_commands_code_and_prose_come_through(text):
    assert scrub(text) == text


def test_a_threads_key_is_removed():
    assert scrub("Re: shop [em-abcdefgh234567ab]") == "Re: shop [[key]]"


def test_the_longest_known_secret_is_removed_first_and_the_stand_in_is_left():
    hide("secret", "top secret words")
    assert scrub(scrub("my top secret words")) == "my [secret]"


def test_only_variables_that_look_secret_are_hidden():
    secret = {"MY_TOKEN": "zebra-crossing", "db_password": "$tr0ng pass", "MAPS_KEY": RANDOM}
    plain = {"PWD": "/home/me/shop", "SSH_AUTH_SOCK": "/tmp/agent.1", "POSTGRES_PASSWORD": "postgres"}
    plain |= {"USE_TOKEN": "true", "MAX_TOKENS": "10000000", "SORT_KEY": "created_at"}
    hide_environment(secret | plain)
    assert {scrub(value) for value in secret.values()} == {"[secret]"}
    assert [scrub(value) for value in plain.values()] == list(plain.values())


def test_a_process_hides_its_own_environment_unasked():
    code = "from email_me.scrub import scrub; print(scrub('a zebra-crossing'))"
    environment = {"MY_TOKEN": "zebra-crossing", "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-B", "-c", code], env=environment) == b"a [secret]\n"


def test_data_is_scrubbed_at_every_depth_and_by_a_fields_name():
    data = {"a": [{"password": "swordfish", "n": 1}, f"ghp_{RANDOM}"], "token": None}
    assert scrub_all(data) == {"a": [{"password": "[secret]", "n": 1}, "[secret]"], "token": None}


PIECES = [
    "password",
    "TOKEN",
    "--",
    "=",
    ": ",
    " ",
    '"',
    "'",
    "\\",
    "\n",
    "://",
    "@",
    ":",
    ",",
    "(",
    ")",
    "x1",
]
PIECES += ["sk-", "ghp_", RANDOM, "[secret]", "Bearer ", "em-abcdefgh234567ab", "_KEY", PEM.format("BEGIN")]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_scrubbing_twice_changes_nothing_more(text):
    assert scrub(scrub(text)) == scrub(text)


@pytest.mark.parametrize("piece", ["sk-", "password='", "token=a(", "://a:", "eyJ", PEM.format("BEGIN")])
@pytest.mark.slow
def test_a_long_run_of_near_misses_does_not_hang_it(piece):
    assert scrub(piece * 50_000 + f"\nghp_{RANDOM}").endswith("\n[secret]")
