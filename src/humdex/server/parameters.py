"""What a request says. A POST may give its parameters in the URL or in a form, and its file in
the form or as the whole body. An unknown one is refused.
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, BinaryIO, ClassVar, TypeVar, cast, get_origin
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from humdex.methods import method_names
from humdex.pitch import EXTRACTORS

FORM_BYTES = 1 << 20  # of a form without a file; a longer body is spooled to disk
_BINARY = {"type": "string", "format": "binary"}


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
    in_body: ClassVar[tuple[str, ...]] = ("file",)
    """The fields that OpenAPI lists in the form, and not in the URL."""


P = TypeVar("P", bound=Parameters)


def _one_of(names: Callable[[], Any]) -> AfterValidator:
    """Never `package.module:Class`, which would let a caller choose what is imported."""

    def check(name: str) -> str:
        if name not in names():
            raise ValueError(f"choose from {', '.join(names())}")
        return name

    return AfterValidator(check)


File = Annotated[UploadFile, WithJsonSchema(_BINARY)]
FileName = Annotated[str, Field(description="Of a file that is the whole body.")]
MethodName = Annotated[str, _one_of(method_names), Field(examples=method_names())]
ExtractorName = Annotated[
    str, _one_of(lambda: EXTRACTORS), Field(json_schema_extra={"enum": list(EXTRACTORS)})
]
Where = Annotated[list[str], Field(description="`FIELD=TEXT`, such as `artist=beatles`.")]
Words = Annotated[str, Field(description="Words that the lyrics or the title must hold.")]
ProgressKey = Annotated[
    str, Field(max_length=64, description="Any text, under which `/api/progress` then reports.")
]


def validated(model: type[P], pairs: list[tuple[str, Any]]) -> P:
    values: dict[str, Any] = {}
    for name, value in pairs:
        field = model.model_fields.get(name)
        if field and _is_left_empty(value):
            continue
        if field and get_origin(field.annotation) is list:
            values.setdefault(name, []).append(value)
        elif name in values:
            raise HTTPException(422, f"{name} is given twice")
        else:
            values[name] = value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def _is_left_empty(value: Any) -> bool:
    """As a form sends a box in which nothing was typed, or no file was chosen."""
    if isinstance(value, UploadFile):
        return not value.filename and value.size == 0
    return bool(value == "")


def reader(model: type[P]) -> Callable[[Request], AsyncIterator[P]]:
    """A dependency. The files are closed when the request ends."""

    async def read(request: Request) -> AsyncIterator[P]:
        try:
            async with _body(request) as fields:
                yield validated(model, [*request.query_params.multi_items(), *fields])
        except ClientDisconnect:
            raise HTTPException(400, "the request was cut off") from None

    return read


@asynccontextmanager
async def _body(request: Request) -> AsyncIterator[list[tuple[str, Any]]]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        async with request.form() as form:
            yield list(form.multi_items())
        return
    with SpooledTemporaryFile(FORM_BYTES) as spool:
        file = UploadFile(cast(BinaryIO, spool), filename=request.query_params.get("name", ""))
        async for chunk in request.stream():
            await file.write(chunk)
        spool.seek(0)
        head = spool.read(FORM_BYTES)
        spool.seek(0)
        # By content, since curl and urllib call any body a form.
        if kind.startswith("application/x-www-form-urlencoded") and re.match(rb"\w+=", head):
            if len(head) == FORM_BYTES:
                raise HTTPException(413, "larger than the limit of 1 MB for a form without a file")
            yield list(parse_qsl(head.decode(errors="replace"), keep_blank_values=True))
        elif kind.startswith("application/json"):
            raise HTTPException(422, "the body is a form or a file, and never JSON")
        else:
            yield [("file", file)] if head else []


def described(model: type[Parameters]) -> dict[str, Any]:
    """For a route's `openapi_extra`."""
    schema = model.model_json_schema()
    fields = {name: _without_null(field) for name, field in schema["properties"].items()}
    form = {name: fields.pop(name) for name in model.in_body}
    form_schema = {"type": "object", "properties": form, "required": schema.get("required", [])}
    content = {
        "multipart/form-data": {"schema": form_schema},
        "application/octet-stream": {"schema": _BINARY},
    }
    return {
        "parameters": [{"name": n, "in": "query", "schema": f} for n, f in fields.items()],
        "requestBody": {"required": True, "content": content},
    }


def _without_null(field: dict[str, Any]) -> dict[str, Any]:
    """A parameter that is not given is left out."""
    rest = {key: value for key, value in field.items() if key != "anyOf" and value is not None}
    return rest | dict(field.get("anyOf", [{}])[0])


def refusing_unknown(
    describe: Callable[[], dict[str, Any]],
) -> Callable[[Request], Awaitable[None]]:
    """A dependency for every route: what the OpenAPI description lacks, a URL may not have."""
    known: dict[str, set[str]] = {}

    async def check(request: Request) -> None:
        if not known:
            for operation in (o for path in describe()["paths"].values() for o in path.values()):
                listed = (p for p in operation.get("parameters", []) if p["in"] == "query")
                if "requestBody" not in operation:  # `reader` sees to those
                    known[operation["operationId"]] = {parameter["name"] for parameter in listed}
        names = known.get(request.scope["route"].name)
        if names is not None and (unknown := request.query_params.keys() - names):
            raise HTTPException(422, f"there is no parameter {min(unknown)[:40]!r}")

    return check
