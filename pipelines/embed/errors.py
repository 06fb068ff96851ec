"""The errors of an embedding model."""


class ModelError(Exception):
    """The model could not be loaded, or gave no vectors for some texts."""


class ModelBusy(ModelError):
    """The model's server is overloaded or unreachable, so no text is to blame."""
