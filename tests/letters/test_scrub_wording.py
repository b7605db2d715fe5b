"""Secrets as agents write them, each between « and », and their harmless twins. All are model-written."""

import re

import pytest

from email_me.scrub import scrub, scrub_all
from letters.secret_forms import ALPHABETS, passwords, shows

X, Y = "«Zq11vLm9xT4w»", "«h7KpW2nRb8Ys»"
REPORTED = [
    f"I changed the password from `{X}` to `{Y}`.",
    f"已将 root 密码重置为 {X}，请妥善保存。",
    f"把数据库密码从 {X} 改成了 {Y}。",
    f"api_keys:\n  - {X}\n  - '{Y}'\nbuild: Ab3xQ9zK7mWp",
    f"api_keys:\n- {X}\nport: 80",
    f"+passwords:\n+  admin: {X}\n+  robin: «hunter22»\n+  min_length: 12",
    f'{{"tokens": ["{X}", "{Y}"], "build": "Ab3xQ9zK7mWp"}}',
    f'"passwords": {{\n  "admin": "{X}"\n}}',
    f'[api_keys]\nmaps = "{X}"\n\n[build]\nlast = "Ab3xQ9zK7mWp"',
    f"| Site | Login |\n|---|---|\n| shop | `admin@example.invalid` / `{X}` |",
    f"| Site | Credentials |\n|---|---|\n| shop | admin / {X} |\n| blog | admin:{Y} |",
    f"- **Login**: `admin@example.invalid` / `{X}`",
    f"Credentials:\n\n- `admin@example.invalid` / `{X}`\n- robin / {Y}",
    f"sqlplus scott/{X}@db",
    "sqlplus -s scott/«tiger» @report.sql",
    f"jdbc:oracle:thin:scott/{X}@db:1521/shop",
    f"sqlcmd -S db -U sa -P '{X}'",
    f"smbclient //nas/share -U robin%{X}",
    f"ldapsearch -x -D cn=admin \\\n  -w {X} uid=robin",
    f"echo 'root:{X}' | sudo chpasswd",
    "| User | Password |\n|---|---|\n| ann | «correct-horse-battery» |\n"
    "| bo | «swordfish» |\n| cy | unchanged |",
    "| Password | `«correct-horse-battery»` |",
    "password: «my_secret_pass»",
    "db:\n  password: «swordfish» # for now\n  port: 5432",
    "[client]\nuser = shop\npassword = «my_secret_pass»",
    "**Password:** `«my_secret_pass»`",
]
FRESH = [
    f"Rotated the Stripe webhook secret; the new value is `{X}`.",
    f"The seeded admin can sign in with admin@example.invalid and {X}.",
    f"I generated a temporary password for Dana ({X}) and emailed it to her.",
    f"Grafana is up on :3000 (admin / {X}).",
    f"Your new API key: {X}",
    'Created the user `deploy` with the passphrase "«blue tiger coffee lamp»".',
    f"Wi-Fi: ShopGuest, PSK {X}",
    f"Temporary root password generated for root@localhost: {X}",
    f"测试账号：admin，密码 {X}",
    f"新的访问令牌已生成：`{X}`",
    f"管理员账号/密码：«admin/{X[1:]}",
    f"aws configure set aws_secret_access_key {X}",
    f"vault login {X}",
    f"npm config set //registry.example.invalid/:_authToken {X}",
    f"keytool -list -keystore app.jks -storepass {X}",
    f"127.0.0.1:6379> AUTH {X}",
    f"net user robin {X} /add",
    f"wrangler secret put SESSION_SECRET <<< '{X}'",
    f"echo -n '{X}' | gh secret set DEPLOY_TOKEN",
    f'variable "db_password" {{\n  type    = string\n  default = "{X}"\n}}',
    f"await page.fill('#password', '{X}');",
    f'User.objects.create_superuser("admin", "admin@example.invalid", "{X}")',
    f'hashed = bcrypt.hashpw(b"{X}", bcrypt.gensalt())',
    f"username,password,role\nann,{X},admin",
    f"USER     PASSWORD       ROLE\nann      {X}   admin",
    f"$ printenv DB_PASSWORD\n{X}",
    f"Unseal Key 1: {X}",
    "SENTRY_DSN=https://«0a1b2c3d4e5f60718293a4b5c6d7e8f9»@o1.ingest.example.invalid/2",
    f"Recovery codes:\n1. {X}\n2. {Y}",
    f"The old token stopped working. I replaced it with `{X}` in `.env`.",
    f"Here's the token you asked for:\n\n{X}",
    f'const API_KEYS = new Set(["{X}"]);',
    f'passwords = ["{X}", "b"]',
    f"The keystore uses {X} for both the store and key passwords.",
]
HARMLESS = [
    """tokens = {\n  'root': [(r'[0-9a-fA-F]|A_MSec|A_MyDocuments', Name.Class.DBS)]}""",
    "I changed the password check from `bcrypt` to `argon2id` in `9fceb02d0ae5`.",
    "The password reset was moved to `src/Auth/ResetV2.tsx` and is now `resetPasswordV2`.",
    "The token is signed with `RS256` and the password is hashed with `Argon2id`.",
    "I moved the token to `OAuth2Client` and the secret to `K8sSecretStore`.",
    "The password is read from `base64` input, and was moved to `redis7`.",
    "密码已改为从环境变量 DB_PASSWORD 读取，提交为 9fceb02。",
    "secrets:\n  - db_password\n  - name: shop-db-7f9c6d5b8x\n  - source: tlsCertV2",
    "passwords:\n  min_length: 12\n  algorithm: argon2id\n  sent: Check your inbox",
    'tokens = ["NUMBER", "LParen", "UInt64Literal"]',
    "credentials:\n  client_id: Ab3xQ9zK7mWp\n  file: ./sa.json",
    "| Page | Login |\n|---|---|\n| shop | SSO / OAuth2 |\n| blog | `src/auth/Login2FA.tsx` |",
    "Login / logout works, and user / admin roles are in auth/UserV2.ts:120.",
    "| User | Password |\n|---|---|\n| ann | not-set |\n| bo | hashed |\n| cy | (same) |",
    "connect({\n  user: name,\n  password: new_password\n})",
    "connect(\n    password=db_password\n)",
    "password = new_password",
    "class Login:\n    password: SecretStr",
    "Password: unchanged",
    "sqlplus / as sysdba; sqlplus /nolog; sqlplus scott/$PW@db; sqlplus @sql/report.sql",
    "ssh-keygen -t ed25519 -N '' -f key && mysql -P 3306 && zip -r out.zip src",
]


@pytest.mark.parametrize("marked", REPORTED + FRESH)
def test_the_secret_is_removed_and_the_rest_kept(marked):
    assert scrub(re.sub("[«»]", "", marked)) == re.sub("«.*?»", "[secret]", marked)


@pytest.mark.parametrize("text", HARMLESS)
def test_its_harmless_twin_is_left_alone(text):
    assert scrub(text) == text


def test_a_list_or_a_map_in_a_tools_input_is_judged_by_its_name():
    given = {"api_keys": [X[1:-1]], "passwords": {"admin": "hunter22", "policy": "strict"}, "tokens": ["if"]}
    hidden = {"api_keys": ["[secret]"], "passwords": {"admin": "[secret]", "policy": "strict"}}
    assert scrub_all(given) == given | hidden


@pytest.mark.parametrize(
    "form", ["I changed the password from `a` to `{}`.", "已将密码重置为 {}。", "api_keys:\n  - {}"]
)
def test_hardly_any_drawn_secret_gets_through_far_from_its_name(form):
    drawn = passwords(form, ALPHABETS[:2], 1000)
    assert sum(shows(secret, scrub(form.format(secret))) for secret in drawn) <= 10
