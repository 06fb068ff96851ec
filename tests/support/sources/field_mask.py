"""Google's `fields` parameter, checked against the schemas that ship with its client."""

import re


def parse(mask):
    """`a,b(c,d/e)` becomes {"a": {}, "b": {"c": {}, "d": {"e": {}}}}."""
    levels = [top := (latest := {})]
    for token in re.findall(r"[\w/]+|[()]", mask):
        if token == "(":
            levels.append(latest)
        elif token == ")":
            levels.pop()
        else:
            latest = levels[-1]
            for name in token.split("/"):
                latest = latest.setdefault(name, {})
    return top


def check(mask, schema, schemas):
    schema = schema.get("items", schema)
    properties = (schemas[schema["$ref"]] if "$ref" in schema else schema).get("properties", {})
    for name, inner in mask.items():
        assert name in properties, f"Drive has no field {name}"
        check(inner, properties[name], schemas)


def apply(mask, value):
    if not mask:
        return value
    if isinstance(value, list):
        return [apply(mask, entry) for entry in value]
    return {name: apply(inner, value[name]) for name, inner in mask.items() if value.get(name) is not None}
