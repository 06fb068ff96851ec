"""The stage after the fill, which gives files' text the vectors by which it is found by meaning."""
