"""Word frequencies from wordfreq, in the language that was asked for and no other."""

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


@cache
def _has_own_list(language: str) -> bool:
    """wordfreq would fall back on a language that its speakers may know, such as Spanish for Basque."""
    from langcodes import Language
    from wordfreq import available_languages

    code = Language.get(language).language or ""
    return _LISTED_AS.get(code, code) in available_languages()
