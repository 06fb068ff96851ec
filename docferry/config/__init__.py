"""The configuration file."""

from docferry.config.load import Config, SourceConfig, load_config

__all__ = ["Config", "SourceConfig", "load_config"]
