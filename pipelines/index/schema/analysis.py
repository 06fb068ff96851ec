"""The analyzers that turn text and names into searchable words."""

from pipelines.index.raw import Json


def _analyzer(*, cjk: str, splitter: str = "split_words") -> Json:
    return {
        "char_filter": ["no_combining_accents", splitter],
        "tokenizer": "standard",
        "filter": ["cjk_width", "english_possessive", "lowercase_with_greek", "asciifolding", cjk, "english_stem"],
    }


# Chinese and Japanese have no spaces, so their words are found as runs of overlapping pairs of characters.
# Single characters are indexed too, which finds one-character words and keeps the positions in a phrase exact.
ANALYSIS: Json = {
    "char_filter": {
        "no_combining_accents": {"type": "pattern_replace", "pattern": "[\\u0300-\\u036f]", "replacement": ""},
        # The standard tokenizer would keep first.last and part_number whole.
        "split_words": {"type": "pattern_replace", "pattern": "_|\\.(?=\\p{L})", "replacement": " "},
        "split_names": {"type": "pattern_replace", "pattern": "[_.]", "replacement": " "},
    },
    "tokenizer": {"trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3}},
    "filter": {
        "cjk_pairs_and_singles": {"type": "cjk_bigram", "output_unigrams": True},
        "lowercase_with_greek": {"type": "lowercase", "language": "greek"},  # It also removes Greek accents.
        "english_possessive": {"type": "stemmer", "language": "possessive_english"},
        "english_stem": {"type": "stemmer", "language": "porter2"},
    },
    "analyzer": {
        "prose": _analyzer(cjk="cjk_pairs_and_singles"),
        "prose_query": _analyzer(cjk="cjk_bigram"),
        "names": _analyzer(cjk="cjk_pairs_and_singles", splitter="split_names"),
        "names_query": _analyzer(cjk="cjk_bigram", splitter="split_names"),
        "name_parts": {"tokenizer": "trigrams", "filter": ["cjk_width", "lowercase", "asciifolding"]},
    },
}
