"""The advice that ends an error about a local service, for which no setting can be at fault."""

LOCAL_REMEDY = (
    "It is a local service, which `serve` or the next command starts again if it has stopped. "
    "If it hangs, run `docferry services down`."
)
