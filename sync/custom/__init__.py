"""Sources that scripts fill through Workplace Search's custom source API. The index holds the only copy."""
