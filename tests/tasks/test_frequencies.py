"""wordfreq's fallback on another language is never used."""

import pytest
import wordfreq

from rejoinder.tasks.metrics.frequencies import zipf_frequency


@pytest.mark.parametrize("language", ["eu", "gl", "cy", "af", "gsw", "nn", "xx", "not a code"])
def test_a_language_without_a_list_of_its_own_is_refused(language):
    with pytest.raises(LookupError, match=f"no frequencies for the language '{language}'"):
        zipf_frequency("eta", language)


@pytest.mark.parametrize(
    ("code", "listed", "word"), [("en-GB", "en", "dog"), ("hr", "sh", "pas"), ("tl", "fil", "aso")]
)
def test_another_code_for_a_listed_language(code, listed, word):
    assert zipf_frequency(word, code) == wordfreq.zipf_frequency(word, listed) > 3
