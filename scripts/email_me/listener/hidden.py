"""What a task may not read."""

import os
from collections.abc import Iterable
from pathlib import Path

from email_me import paths
from email_me.config import Listen
from email_me.hosts.sandbox import Sandbox, matching
from email_me.listener.tasks import Task

_SECRETS_AT_HOME = """
    .ssh .gnupg .password-store .netrc .authinfo .git-credentials .pgpass .my.cnf .vault-token .env
    .aws .azure .kube .oci .docker/config.json .terraform.d/credentials.tfrc.json .boto .s3cfg
    .npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml
    .gradle/gradle.properties .huggingface .cache/huggingface/token .cache/git/credential .gemini
    .email-me .msmtprc .mbsyncrc .thunderbird .mozilla .pki
    Library/Keychains Library/Cookies Library/Mail
    .bash_history .zsh_history .python_history
    .profile .bashrc .bash_profile .bash_login .zshenv .zprofile .zshrc .zlogin
"""  # The last line: what a shell's start-up files export would come back into a command's environment.
_SECRETS_BY_FOLDER = {
    ("XDG_CONFIG_HOME", ".config"): "gh hub glab-cli gcloud op rclone git/credentials anthropic fish "
    "github-copilot containers/auth.json google-chrome chromium",
    ("XDG_DATA_HOME", ".local/share"): "keyrings kwalletd python_keyring",
}
# Each names a credential file, or a folder of sockets that leads to the keyring.
_SECRETS_BY_VARIABLE = (
    r"XDG_RUNTIME_DIR|GNUPGHOME|PASSWORD_STORE_DIR|NETRC|GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_CONFIG"
    r"|AWS_(SHARED_CREDENTIALS|CONFIG|WEB_IDENTITY_TOKEN)_FILE|KUBECONFIG|GH_CONFIG_DIR|CLAUDE_CODE_CLIENT_KEY"
)


def paths_for(task: Task, settings: Listen, sandboxes: Iterable[Sandbox]) -> list[Path]:
    # Our state holds every task, so those that start later are hidden too.
    found = [paths.home(), Path(f"/run/user/{os.getuid()}")]
    found += [path for each in sandboxes for path in each.secrets()]
    found += [Path.home() / name for name in _SECRETS_AT_HOME.split()]
    for (variable, usual), names in _SECRETS_BY_FOLDER.items():
        found += [Path(os.environ.get(variable) or Path.home() / usual, name) for name in names.split()]
    for value in matching(_SECRETS_BY_VARIABLE, os.environ).values():
        found += map(Path, filter(os.path.isabs, value.split(os.pathsep)))
    checkout = Path(task.repository.checkout)
    found += [file for file in checkout.glob(".env*") if file.is_file()]
    found += [checkout / os.path.expanduser(name) for name in settings.unreadable]
    real = {path.resolve() for path in found if os.path.isfile(path) or os.path.isdir(path)}
    return sorted(path for path in real if not real.intersection(path.parents))
