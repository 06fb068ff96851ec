"""Reads, validates and watches the configuration file."""

from docferry.config.load import load_config
from docferry.config.models import Config, SourceConfig

__all__ = ["Config", "SourceConfig", "load_config"]
