"""What a document is, and the rules that decide its path, readers and text. Nothing here makes a request."""
