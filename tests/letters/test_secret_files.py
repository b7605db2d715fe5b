import pytest

from email_me.secret_files import holds_secrets

SECRET = """
    .env api/.env /srv/a/b/.env.local .env.production.local .ENV .env-prod .env_old .env.bak .env~ .envrc
    deploy/prod.env app.env.staging .dev.vars .netrc _netrc .pgpass .npmrc .pypirc .git-credentials
    .aws/credentials config/credentials.json config/secrets.yml k8s/db-secret.yaml secrets.prod.toml
    secrets/db_password secrets/stripe.txt .envs/.production/.django .docker/config.json .kube/config
    prod.kubeconfig kubeconfig.yaml client_secret_123.json service-account.json prod.tfvars
    id_rsa keys/id_ed25519_deploy .ssh/deploy config/master.key tls/privkey.pem aws-prod.pem cert-key.pem
    store.p12 release.jks wp-config.php terraform.tfstate.backup
"""
ORDINARY = """
    .env.example api/.env.sample .env.local.template example.env .env.dist .env.defaults env.py .environment
    vite-env.d.ts src/.env.ts .env/bin/activate .env/pyvenv.cfg secrets.py credentials.go docs/secrets.md
    secrets/README secrets/__init__.py secrets/.gitkeep secrets.example.yaml terraform.tfvars.example
    id_rsa.pub .ssh/deploy.pub public.key certifi/cacert.pem fullchain.pem ca.pem config.json kube/config
    wp-config-sample.php keyboard.json secretary.txt tokenizer.json .env.d/notes.md
"""


@pytest.mark.parametrize("path", SECRET.split())
def test_a_file_that_exists_to_hold_secrets_is_known_by_its_path(path):
    assert holds_secrets(path)


@pytest.mark.parametrize("path", ORDINARY.split())
def test_a_template_a_public_key_or_a_program_is_not_such_a_file(path):
    assert not holds_secrets(path)
