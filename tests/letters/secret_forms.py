"""Places where secrets stand, with @@ for the secret, and passwords to put there. All are model-written."""

import base64
import random
import string
import textwrap

# Any printable password fits these.
UNQUOTED = [
    "DB_PASSWORD=@@",
    "export DB_PASSWORD=@@\nmake",
    "DB_PASSWORD_PROD=@@",
    "API_KEY_2=@@",
    "JWT_SECRET=@@",
    "password=@@",
    "password = @@",
    "  password: @@",
    "spring.datasource.password=@@",
    "client_secret: @@",
    "+MYSQL_ROOT_PASSWORD=@@",
    "**Password:** @@",
    "- **Admin password**: @@",
    "__Password:__ @@",
    "**API key:** @@",
    "<password>@@</password>",
    "machine files.example.test login robin password @@",
    "machine example.test\n  login robin\n  password @@",
    "env:\n- name: DB_PASSWORD\n  value: @@",
    "ENV DB_PASSWORD @@",
    "db.example.test:5432:shop:robin:@@",
    "requirepass @@",
    "密码：@@",
]
# These take a password without quotes, backslashes and bars.
QUOTED = [
    "DB_PASSWORD='@@'",
    'password = "@@"',
    '{"dbPasswordProd": "@@", "port": 5432}',
    '{\\"password\\":\\"@@\\"}',
    "Password: `@@`",
    "- `DB_PASSWORD`: `@@`",
    "Set `DB_PASSWORD=@@` first.",
    "define('DB_PASSWORD', '@@');",
    "define( 'SECURE_AUTH_SALT',  '@@' );",
    "$config['db']['password'] = '@@';",
    "'password' => env('DB_PASSWORD', '@@'),",
    "$dbpass = '@@';",
    "new PDO($dsn, 'shop', '@@');",
    'source.setPassword("@@");',
    'os.environ.get("SMTP_PASSWORD", "@@")',
    "process.env.JWT_SECRET || '@@'",
    '<add key="DbPassword" value="@@" />',
    '<property name="password" value="@@"/>',
    '<Resource username="shop" password="@@"/>',
    '<wsse:Password Type="text">@@</wsse:Password>',
    "<password><![CDATA[@@]]></password>",
    '<entry key="mail.password">@@</entry>',
    "<name>db.password</name>\n<value>@@</value>",
    "<key>APIToken</key>\n\t<string>@@</string>",
    '{"name": "DB_PASSWORD", "value": "@@"}',
    "apiVersion: v1\nkind: Secret\nstringData:\n  anything: '@@'\ntype: Opaque",
    "CREATE USER shop IDENTIFIED BY '@@';",
    "ALTER ROLE shop WITH PASSWORD '@@';",
    "docker login -u robin -p '@@' registry.example.test",
    "mysql -u root -p'@@' shop",
    "redis-cli -h cache -a '@@' ping",
    "kubectl create secret generic db --from-literal=password='@@'",
]
# Here the label is weak or far away, so the value must look drawn at random.
LOOSE = [
    "STRIPE_SECRET_BILLING=@@",
    "GITHUB_TOKEN_FOR_RELEASES=@@",
    "$pass = '@@';",
    "The password is @@.",
    "The password for the staging database is `@@`.",
    "I reset the admin password to **@@**",
    "Log in as robin with password @@",
    "**Password (staging):** @@",
    "- Password — @@",
    "### Password\n\n`@@`",
    "Credentials: `admin` / `@@`",
    "| Site | Login |\n|---|---|\n| shop | `robin@example.test` / `@@` |",
    'sqlplus scott/"@@"@db',
    "name,password\nrobin,@@",
    "Use `@@` as the password.",
    "<td>Password</td><td>@@</td>",
    "db.password.prod=@@",
    "Password:\n\n```\n@@\n```",
    "password: |\n  @@",
    "数据库密码是 @@，请保存",
    "| Setting | Value |\n|---|---|\n| Password | @@ |",
    "| `DB_PASSWORD` | production | `@@` |",
    "| **API key** | @@ |",
    "| User | Password | Role |\n|---|---|---|\n| ann | - | viewer |\n| robin | @@ | admin |",
    " user  | password\n-------+---------\n robin | @@",
    "postgres://shop:@@@db:5432/shop",
    "Server=db;Uid=shop;Pwd=@@;Database=shop",
    "POSTGRES_PASSWORD: ${DB_PASSWORD:-@@}",
]
# These hold base64.
ENCODED = [
    "users:\n- name: robin\n  user:\n    client-key-data: @@",
    "users:\n- name: robin\n  user:\n    token: @@",
    "apiVersion: v1\ndata:\n  url: @@\nkind: Secret\nmetadata:\n  name: db",
    "+kind: Secret\n+data:\n+  tls.key: @@",
    "@@ -4,3 +4,3 @@ data:\n   user: c2hvcA==\n-  dsn: @@".replace("@@ ", "\0 "),
    '{\n  "data": {\n    "dsn": "@@"\n  },\n  "kind": "Secret"\n}',
    '{"auths": {"registry.example.test": {"auth": "@@"}}}',
    '{"apiVersion":"v1","data":{"url":"@@"},"kind":"Secret"}',
    '"identitytoken": "@@"',
    "  .dockerconfigjson: @@",
    "//registry.example.test/:_authToken=@@",
    "AccountName=shop;AccountKey=@@;EndpointSuffix=example.test",
]

LETTERS_AND_DIGITS = string.ascii_letters + string.digits
PRINTABLE = LETTERS_AND_DIGITS + string.punctuation
QUOTABLE = "".join(character for character in PRINTABLE if character not in "'\"`\\|")
ALPHABETS = [LETTERS_AND_DIGITS, LETTERS_AND_DIGITS + "!@#$%^&*", "0123456789abcdef"]
SHORTEST_LEAK = 7


def filled(form, secret):
    return form.replace("@@", secret, 1).replace("\0", "@@")


def passwords(seed, alphabets, count, lengths=(12, 16, 20, 32)):
    draw = random.Random(seed)
    return ["".join(draw.choices(draw.choice(alphabets), k=draw.choice(lengths))) for _ in range(count)]


def shows(secret, seen):
    """Whether it, or a telling part of it, is there."""
    return any(secret[at : at + SHORTEST_LEAK] in seen for at in range(len(secret) - SHORTEST_LEAK + 1))


def private_key(seed, width=64):
    """Random bytes in a key's frame: the whole text, and its body's lines, of which the last is short."""
    body = textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(width * 36 + 20)).decode(), width)
    begin, end = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    return "\n".join([begin, *body, end]), body
