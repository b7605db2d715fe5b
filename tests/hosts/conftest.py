import pytest

from lab.stories import as_users_run_it


@pytest.fixture(params=["claude", "codex"])
def host(request):
    return request.param


@pytest.fixture
def agent(real_host, host):
    return as_users_run_it(real_host, host)
