"""Requests and replies checked against Amazon's OpenAPI documents, which are not part of the repository."""

import json
from functools import cache
from pathlib import Path

import yaml
from jsonschema import Draft4Validator, FormatChecker

SPECS = Path(__file__).parents[3] / "shared" / "amazon-specs"
_FILES = {
    "/sp/": "SponsoredProducts.json",
    "/adsApi/": "AdsAPIv1Beta.json",
    "/history": "ChangeHistory.json",
    "/v2/": "profiles.yaml",
}


def _closed(schema):
    """The documents allow unknown fields, which would let a misspelt one pass."""
    if isinstance(schema, dict):
        if schema.get("properties") and "allOf" not in schema:
            schema.setdefault("additionalProperties", False)
        for key, value in schema.items():
            for part in value.values() if key == "properties" else [value]:
                _closed(part)
    elif isinstance(schema, list):
        for part in schema:
            _closed(part)
    return schema


@cache
def _document(name):
    text = (SPECS / name).read_text(encoding="utf-8")
    return _closed(json.loads(text) if name.endswith("json") else yaml.safe_load(text))


def violations(method, path, headers, body, status, reply):
    name = next((name for prefix, name in _FILES.items() if path.startswith(prefix)), None)
    if name is None or not SPECS.is_dir():
        return []
    document = _document(name)
    operation = document["paths"][path][method.lower()]

    def resolved(part):
        return (
            document["components"][part["$ref"].split("/")[-2]][part["$ref"].split("/")[-1]]
            if "$ref" in part
            else part
        )

    def errors(content, value):
        validator = Draft4Validator(
            {"components": document["components"], **content["schema"]}, format_checker=FormatChecker()
        )
        return [f"{method} {path}: {error.message[:200]}" for error in validator.iter_errors(value)]

    required = (
        each["name"] for each in map(resolved, operation.get("parameters", [])) if each.get("required")
    )
    found = [f"{method} {path} lacks {header}" for header in required if not headers.get(header)]
    if body is not None:
        found += errors(operation["requestBody"]["content"][headers["Content-Type"]], body)
    if status < 300:
        responses = {str(code): each for code, each in operation["responses"].items()}
        found += errors(responses[str(status)]["content"][headers["Accept"]], reply)
    return found
