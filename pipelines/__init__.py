"""From bytes to content (`extract`), and from documents to search results (`index`)."""
