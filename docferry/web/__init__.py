"""The HTTP side of `docferry serve`: the pages, the JSON APIs and the metrics."""
