"""The advice that ends an error about a local service, for which no setting can be at fault."""

LOCAL_REMEDY = (
    "It is a local service: if it has stopped, `docferry serve` or the next command starts it again. "
    "If it hangs, stop it with `docferry services down`."
)
