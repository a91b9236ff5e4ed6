"""Word frequencies from wordfreq, in the language that was asked for and no other."""

import math
from functools import cache

# Languages that wordfreq lists under another code.
_LISTED_AS = {"bs": "sh", "hr": "sh", "sr": "sh", "no": "nb", "cmn": "zh"}


def zipf_frequency(word: str, language: str) -> float:
    """Raises LookupError, with the cause, for a language that has no frequencies here."""
    import wordfreq

    try:
        if _has_own_list(language):
            return float(wordfreq.zipf_frequency(word, language))
        cause = "it lists only " + ", ".join(sorted(wordfreq.available_languages()))
    except (LookupError, ValueError, ImportError) as error:
        cause = str(error)
    raise LookupError(f"wordfreq has no frequencies for the language '{language}' ({cause})")


def unigram_values(text: str, language: str) -> dict[str, float]:
    """The log-probability of a text's words by their frequencies alone, and their number. Punctuation is no word."""
    import wordfreq

    zipf_frequency(text, language)  # This refuses a language that has no list.
    words = wordfreq.tokens.tokenize(text, language)
    rarest = _rarest(language)
    logprob = math.fsum(math.log(wordfreq.word_frequency(word, language, minimum=rarest)) for word in words)
    return {"unigram_logprob": logprob, "unigram_words": len(words)}


@cache
def _rarest(language: str) -> float:
    """A word that is not listed counts as being as rare as the rarest that is."""
    from wordfreq import get_frequency_dict

    return float(min(get_frequency_dict(language).values()))


@cache
def _has_own_list(language: str) -> bool:
    """wordfreq would fall back on a language that its speakers may know, such as Spanish for Basque."""
    from langcodes import Language
    from wordfreq import available_languages

    code = Language.get(language).language or ""
    return _LISTED_AS.get(code, code) in available_languages()
