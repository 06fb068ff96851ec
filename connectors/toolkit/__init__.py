"""Building blocks that connectors share. Nothing here knows of any one provider."""
