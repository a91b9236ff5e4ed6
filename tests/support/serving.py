"""Fake servers for a test, and models behind them."""

import pytest

KEY = "sk-test-not-a-real-key"


@pytest.fixture
def serve(monkeypatch, fresh_cache):
    from fake_server import FakeServer

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.0001)
    servers = []

    def started(**routes):
        servers.append(FakeServer(**routes))
        return servers[-1]

    yield started
    for server in servers:
        server.close()


def connected(server, **options):
    from rejoinder.model_adapters import Options, find_model

    return find_model("openai:model", None, Options(base_url=server.url, **options)).load()


def evaluated(server, task, **options):
    import rejoinder

    return rejoinder.evaluate("openai:model", base_url=server.url, tasks=[task], progress=False, **options)


def throw(error):
    raise error
