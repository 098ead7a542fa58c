"""A tool's JSON schemas, and advice for a call that does not fit.

Schemas are flat and plain: an agent pays for each word, and some clients follow no `$ref`.
"""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from wellworn_core.trimming import kept_prompt
from wellworn_core.values import Value

_NOISE = frozenset({"$defs", "title", "pattern"})


def of_arguments(model: type[Value]) -> JsonSchemaValue:
    schema = model.model_json_schema(schema_generator=_WithoutNull)
    return _flat(schema, schema.get("$defs", {}))


def of_result(model: type[Value]) -> JsonSchemaValue:
    schema = model.model_json_schema(mode="serialization")
    return _flat(schema, schema.get("$defs", {}))


def advice(problem: ErrorDetails, schema: JsonSchemaValue) -> str:
    """One sentence that names the argument, and never quotes its value."""
    path = kept_prompt(".".join(map(str, problem["loc"])))[:100]
    if problem["type"] == "extra_forbidden":
        fields = ", ".join(_at(schema, problem["loc"][:-1]).get("properties", ()))
        return f"`{path}` is not known. Use: {fields}." if fields else f"`{path}` is not known."
    if problem["type"] == "missing":
        wanted = _at(schema, problem["loc"])
        hint = wanted.get("description") or " or ".join(wanted.get("enum", ()))
        return f"`{path}` is required: {hint.rstrip('.')}." if hint else f"`{path}` is required."
    if problem["type"] == "model_type":
        fields = ", ".join(_at(schema, problem["loc"]).get("properties", ()))
        return f"`{path}` must be an object, with: {fields}."
    return f"`{path}`: {problem['msg'].replace('Tuple', 'List').replace('tuple', 'list')}."


class _WithoutNull(GenerateJsonSchema):
    """An optional argument is simply left out, so its schema need not offer null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def _flat(schema: JsonSchemaValue, definitions: JsonSchemaValue) -> JsonSchemaValue:
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]] | schema
    flat: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            flat[keyword] = {name: _flat(each, definitions) for name, each in value.items()}
        elif keyword in ("anyOf", "oneOf", "prefixItems"):
            flat[keyword] = [_flat(each, definitions) for each in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            flat[keyword] = _flat(value, definitions)
        elif keyword not in (*_NOISE, "$ref") and (keyword, value) != ("default", None):
            flat[keyword] = value
    return flat


def _at(schema: JsonSchemaValue, path: tuple[int | str, ...]) -> JsonSchemaValue:
    for part in path:
        inner = schema.get("items") if isinstance(part, int) else None
        schema = inner or schema.get("properties", {}).get(part, {})
    return schema
