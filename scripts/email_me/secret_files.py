"""Which files exist to hold secrets, by their path alone. Pure, and cheap to import."""

import re

_DATA = r"\.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv)"
_NAMES = (
    # Variables
    r"\.env(?:rc)?(?:[._-].*)?|.+\.env(?:\.\w+)?|\.flaskenv|\.dev\.vars(?:\..+)?",
    # Logins
    r"[._]netrc|\.(?:authinfo|pgpass|git-credentials|npmrc|pypirc|dockercfg|dockerconfigjson|s3cfg|boto)",
    r"\.(?:my|mylogin)\.cnf|pgpass\.conf|\.?htpasswd|\.msmtprc|wp-config\.php|auth\.json",
    rf"\.?vault[._-](?:token|pass|password)(?:\.txt)?|\.(?:token|password)|(?:.+[._-])?kubeconfig(?:{_DATA})?",
    rf"\.?(?:secrets?|credentials)|(?:.*[._-])?(?:secrets?|credentials)(?:\.\w+)?{_DATA}|.+\.secrets?",
    r"(?:client_secret|service[_-]?account|.*firebase-adminsdk).*\.json|(?:.+[._-])?(?:passwords?|token)\.txt",
    r".+\.(?:tfvars(?:\.json)?|tfstate)",
    # Private keys
    r"id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|ssh_host_\w+_key|.+\.(?:key|p8|p12|pfx|ppk|jks|keystore|kdbx)",
    r".*(?:key|priv).*\.pem|(?!.*(?:cert|crt|chain|bundle|root|csr|crl|\bca\b)).+\.pem",
)
_NAME = rf"(?s)(?:{'|'.join(_NAMES)})(?:\.(?:bak|backup|old|orig|save|local)|~)?"
# Here the folder tells, whatever the file is called.
_BY_FOLDER = (
    r"(?:^|/)(?:\.(?:ssh|gnupg|secrets|envs)/|\.docker/config\.json$|\.kube/config$|\.m2/settings\.xml$"
    rf"|(?:secrets|\.env)/[\w-]+(?:{_DATA})?$(?<!/makefile)(?<!/readme)(?<!/pyvenv\.cfg))"
)
_FOLDER_CLUES = (".ssh/", ".gnupg/", "secrets/", ".env", ".docker/", ".kube/", ".m2/")
# A template for such a file, a public key, or a program or page that is named after one.
_HARMLESS = (
    r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|pub|public|pub(?:lic)?key)(?:[._-]|$)"
    r"|\.(?:[cm]?[jt]sx?|pyi?|rb|go|rs|java|md|rst|html|map|gitkeep|gitignore)$"
)


def holds_secrets(path: str) -> bool:
    """`path` may be absolute or relative, and is not opened: resolve a link first, and ask about both."""
    path = path.lower()
    name = path.rpartition("/")[2]
    by_folder = any(clue in path for clue in _FOLDER_CLUES) and re.search(_BY_FOLDER, path)
    return bool(by_folder or re.fullmatch(_NAME, name)) and not re.search(_HARMLESS, name)
