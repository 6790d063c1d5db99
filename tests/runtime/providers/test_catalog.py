import pytest

from runtime.providers import Catalog, OpenAICompatible, UnknownProviderError

PROVIDERS = [OpenAICompatible(name, "http://unused.invalid/v1") for name in ("first", "second")]


@pytest.mark.parametrize(
    ("default", "name", "target"),
    [
        ("m", None, "first:m"),
        ("second:m", None, "second:m"),
        ("second:m", "other", "second:other"),
        ("second:m", "first:other", "first:other"),
        (None, "llama3:8b", "first:llama3:8b"),
        (None, "second:llama3:8b", "second:llama3:8b"),
    ],
)
def test_a_name_picks_a_provider(default, name, target):
    assert str(Catalog(PROVIDERS, default).resolve(name)) == target


def test_no_model_at_all():
    with pytest.raises(UnknownProviderError, match="STUDIO_MODEL"):
        Catalog(PROVIDERS).resolve()
