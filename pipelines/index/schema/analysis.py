"""The analyzers that turn text and names into searchable words, in any language and with none configured.

Each text is indexed in four forms, all with parts that Elasticsearch and OpenSearch have built in:

- Its stems. Each script gets one language's stemmer, since a stemmer leaves the words of other scripts alone.
- Its exact words, for phrases.
- The parts of its words. These stand in for the stemmers and the dictionaries of compounds of all other languages.
- Its Thai words, which only a tokenizer of their own can tell apart.

Every filter costs time for each word of each file, so measure a change with `make bench CASES=documents`.
"""

# ruff: noqa: RUF001

from string import ascii_uppercase

from pipelines.index.raw import Json

MIN_PART_LENGTH, MAX_PART_LENGTH = 5, 12
MAX_WORD_LENGTH = 40

# Combining accents, Hebrew points, Arabic vowel marks and the tatweel, and the soft hyphen.
OPTIONAL_MARKS = (
    *range(0x0300, 0x0370),
    *range(0x0591, 0x05BE),
    *(0x05BF, 0x05C1, 0x05C2, 0x05C4, 0x05C5, 0x05C7),
    *range(0x064B, 0x0660),
    *(0x0640, 0x0670, 0x00AD),
)
# Letters that people write in more than one way, in Russian, Arabic and Persian.
SPELLINGS = {
    **dict.fromkeys(map(chr, OPTIONAL_MARKS), ""),
    "ё": "е",
    "Ё": "Е",
    "и\u0306": "й",
    "И\u0306": "Й",
    **dict.fromkeys("أإآٱ", "ا"),
    **dict.fromkeys("ىیے", "ي"),
    **dict.fromkeys("ةۀہ", "ه"),
    "ک": "ك",
    "\u200c": " ",
    "’": "'",
}
# The stems have Müller as muller, and the exact words as mueller. So each of the three spellings finds it.
UMLAUTS = {
    written: f"{plain}e"
    for plain, umlaut in zip("aouAOU", "äöüÄÖÜ", strict=True)
    for written in (umlaut, f"{plain}\u0308")
}
# The tokenizer keeps together what an underscore joins, so Wi-Fi and 401(k) can be indexed whole and in parts.
JOINERS = dict.fromkeys("-\u2010\u2011(", "_")
SEPARATORS = dict.fromkeys("_:;.,'’", " ")
# Java is quickest if a pattern begins with a class that has no range, so each case then looks back at that character.
SEPARATOR = (
    rf"(?x) [.,{ascii_uppercase}]"
    + r""" (?:
    (?=[A-Z][a-z]{2}) (?<=([A-Z]))  # The end of HTTP in parseHTTPResponse
  | (?<=\.) (?=\p{L})               # first.last
  | (?<=,) (?=\S) (?: (?!\d{3}(?!\d)) | (?<=\d{4},) | (?<=\.\d{1,3},) )  # A comma that groups no thousands, as in CSV
)"""
)
# The letters of the scripts in which the forms of a word share their beginning. Arabic, Hindi and Bengali do better
# with their stemmers alone.
SUFFIXING_LETTERS = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0386-\u0586\u0a00-\u0dff\u10a0-\u10ff\u1e00-\u1fff"
ELIDED_ARTICLES = "l d j m n s t c qu jusqu lorsqu puisqu un all dall dell nell sull".split()  # noqa: SIM905
BEGINNINGS = "^" + "".join(f"(?=(.{{{length}}}))?" for length in range(MIN_PART_LENGTH, MAX_PART_LENGTH + 1))
# What follows each place in a word where the next part of a compound could begin.
LATER_PARTS = f"(?<=[a-z]{{3}})(?=([a-z]{{{MIN_PART_LENGTH},{MAX_PART_LENGTH}}}))"
ENGLISH_WORDS = ["the", "and", "with", "this", "that", "from", "your"]
"""Common in English, and rare in any other language."""
_ENGLISH = f"(?:{'|'.join(ENGLISH_WORDS)})"
OTHER_STEMMERS = {f"stem_{language}": language for language in ("russian", "arabic", "greek", "hindi", "bengali")}
PLAIN_LETTERS = ["any_lowercase", "asciifolding", "no_combining_accents"]
PLAIN_WORDS = ["cjk_width", "any_lowercase", "decimal_digit", "asciifolding"]


def _mapping(replacements: dict[str, str]) -> Json:
    def escaped(text: str) -> str:
        return "".join(f"\\u{ord(character):04x}" for character in text)

    return {"type": "mapping", "mappings": [f"{escaped(old)}=>{escaped(new)}" for old, new in replacements.items()]}


def _replace(pattern: str, replacement: str) -> Json:
    return {"type": "pattern_replace", "pattern": pattern, "replacement": replacement}


def _split(**options: bool) -> Json:
    """Split at punctuation and at changes of case, but not at a decimal point, so that 1.5 never finds 15."""
    return {
        "type": "word_delimiter_graph",
        "split_on_numerics": False,
        "type_table": [". => DIGIT"],
        "adjust_offsets": False,  # Or a later filter could make offsets go backwards, for which a document is refused.
        **options,
    }


def _analyzer(char_filters: list[str], filters: list[str], tokenizer: str = "standard") -> Json:
    return {"char_filter": char_filters, "tokenizer": tokenizer, "filter": filters}


def _stem_analyzers(name: str, signs: str) -> Json:
    """Return a field's analyzers for indexing, for a bare word in Kibana, and for phrases, which our queries are."""

    def stems(split: str, cjk: str) -> Json:
        stemmers = ["stem_english", "protect_latin", "hindi_normalization", *OTHER_STEMMERS]
        return _analyzer([signs, "separators"], ["elided_articles", split, *PLAIN_WORDS, cjk, *stemmers])

    return {
        name: stems("split_and_join", "cjk_pairs_and_singles"),
        f"{name}_query": stems("split_or_join", "cjk_bigram"),
        f"{name}_phrase": stems("split", "cjk_pairs_and_singles"),
    }


ANALYSIS: Json = {
    "char_filter": {
        "prose_signs": _mapping(SPELLINGS | JOINERS | dict.fromkeys("_:;", " ")),
        "name_signs": _mapping(SPELLINGS | JOINERS | dict.fromkeys("_:;.", " ")),
        "exact_signs": _mapping(SPELLINGS | UMLAUTS | SEPARATORS),
        "separators": _replace(SEPARATOR, "$1 "),
        # English needs no parts of words, and they cost more than any other form. This leaves out what
        # stands between two nearby English words, unless it has a letter that English does not have.
        "no_english": _replace(f" {_ENGLISH} [^\\u00c0-\\u1fff]{{0,800}}(?= {_ENGLISH} )", ""),
        "only_thai": _replace(r"[^\u0e00-\u0e7f]+", " "),
    },
    "tokenizer": {
        "trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3},
        "long_words": {
            "type": "simple_pattern",
            "pattern": f"[{SUFFIXING_LETTERS}\u0300-\u036f]{{{MIN_PART_LENGTH},{MAX_WORD_LENGTH}}}",
        },
    },
    "filter": {
        "split": _split(),
        "split_or_join": _split(catenate_all=True),
        "split_and_join": _split(catenate_all=True, catenate_words=True, catenate_numbers=True),
        "elided_articles": {"type": "elision", "articles": ELIDED_ARTICLES, "articles_case": True},
        "any_lowercase": {"type": "lowercase", "language": "greek"},  # It also removes Greek accents.
        # Chinese and Japanese have no spaces, so their words are found as overlapping pairs of characters.
        # Single characters are indexed too, which finds one-character words and keeps a phrase's positions exact.
        "cjk_pairs_and_singles": {"type": "cjk_bigram", "output_unigrams": True},
        "stem_english": {"type": "stemmer", "language": "porter2"},
        "protect_latin": {"type": "keyword_marker", "keywords_pattern": "[ -~].*"},  # The others then skip it quickly.
        **{name: {"type": "stemmer", "language": language} for name, language in OTHER_STEMMERS.items()},
        "stem_german": {"type": "stemmer", "language": "light_german"},
        "no_combining_accents": _replace(r"[\u0300-\u036f]", ""),
        "word_parts": {"type": "pattern_capture", "patterns": [BEGINNINGS, LATER_PARTS], "preserve_original": False},
        "longest_part": {"type": "truncate", "length": MAX_PART_LENGTH},
    },
    "analyzer": {
        **_stem_analyzers("prose", "prose_signs"),
        **_stem_analyzers("names", "name_signs"),
        "exact": _analyzer(["exact_signs"], [*PLAIN_WORDS, "cjk_pairs_and_singles"]),
        "parts": _analyzer(["no_english"], [*PLAIN_LETTERS, "word_parts"], "long_words"),
        "parts_query": _analyzer(
            [], [*PLAIN_LETTERS, "keyword_repeat", "stem_german", "longest_part", "remove_duplicates"], "long_words"
        ),
        # Always one token, since the cluster refuses a phrase of several in a field that has no positions.
        "parts_phrase": _analyzer([], [*PLAIN_LETTERS, "longest_part"], "keyword"),
        "thai_words": _analyzer(["only_thai"], ["decimal_digit"], tokenizer="thai"),
        "name_parts": {"tokenizer": "trigrams", "filter": ["cjk_width", "lowercase", "asciifolding"]},
    },
}
