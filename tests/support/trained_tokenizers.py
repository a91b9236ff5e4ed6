"""Small tokenizers of each family, trained on a few lines in several scripts. None needs the Hub."""

from functools import cache

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

LINES = (
    'Yesterday she walked home, and he didn\'t say "no." The goat walks at 12:30.',
    "Zoë said the café was naïve; Łódź is größer.",
    "Вчера она пошла домой. Ένα σπίτι είναι μικρό.",
    "妹は学校に行きました。 私は東京には行きません。 我们在家吃饭。",
    "그녀는 집에 갔다. वह घर गई। ذهبت إلى البيت เธอกลับบ้าน 🙂",
)
FAMILIES = ("byte_level", "byte_level_trimmed", "metaspace", "metaspace_no_unknown", "unsplit", "unigram", "wordpiece")
FRAMES = {"bare": "$A", "bos": "<s> $A", "two": "<s> <sop> $A", "both": "<s> $A </s>"}
NORMALIZERS = {
    "plain": lambda: None,
    "nfkc": lambda: normalizers.Sequence([normalizers.NFKC(), normalizers.Replace("\n", " ")]),
    "uncased": lambda: normalizers.BertNormalizer(handle_chinese_chars=False, strip_accents=True),
}
_SPECIAL = ["<unk>", "<s>", "</s>", "<sop>", "<mask>", "<pad>"]


@cache
def _trained(family, normalizer):
    """WordPiece and Unigram take a BPE's pieces, because their own trainers give other pieces each time."""
    has_unknown = not family.startswith("byte_level") and family != "metaspace_no_unknown"
    backend = Tokenizer(models.BPE(unk_token="<unk>" if has_unknown else None))
    backend.normalizer, alphabet = NORMALIZERS[normalizer](), []
    if family.startswith("byte_level"):
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=family.endswith("trimmed"))
        backend.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    elif family == "wordpiece":
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(split=family != "unsplit")
        backend.decoder = decoders.Metaspace()
    size = 420 if alphabet else 230
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=_SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(LINES, trainer)
    pieces = sorted(backend.get_vocab(), key=backend.token_to_id)
    if family == "wordpiece":
        pieces += [f"##{piece}" for piece in pieces[len(_SPECIAL) :]]
        backend.model = models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="<unk>")
    if family == "unigram":
        backend.model = models.Unigram([(piece, -5 - rank / 1000) for rank, piece in enumerate(pieces)], unk_id=0)
    return backend.to_str()


def trained_tokenizer(family="byte_level", frame="bare", normalizer="plain"):
    backend = Tokenizer.from_str(_trained(family, normalizer))
    framing = processors.TemplateProcessing(FRAMES[frame], None, [(name, _SPECIAL.index(name)) for name in _SPECIAL])
    trimming = processors.ByteLevel(trim_offsets=family.endswith("trimmed"))
    backend.post_processor = processors.Sequence([trimming, framing])
    labels = {"bos_token": "<s>", "eos_token": "</s>", "mask_token": "<mask>", "pad_token": "<pad>"}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **labels)
