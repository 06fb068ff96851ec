"""The sources that tests sync: real servers where they can run here, and else stand-ins."""
