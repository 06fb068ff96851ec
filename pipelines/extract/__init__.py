"""Turns a file's bytes into `Content`: its text, properties and thumbnail, or the reason why it has none.

`Extractor` is the entry point. It runs the `steps` on a file, which use `tika` and the parsers in `pipelines.parsers`.
"""
