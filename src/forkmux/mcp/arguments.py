"""The arguments of each tool. A docstring is the tool's description, and is in every request."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from forkmux.model import UsageError, one_line

_GEMINIS = "wait_for_previous"  # Gemini CLI adds this argument to every tool, and passes it on
_MESSAGES = ("prompt", "text")
_LONGEST_MESSAGE, _LONGEST_WORD = 2_000_000, 4096  # characters
_MOST_ITEMS, _LARGEST_NUMBER = 200, 10**9
Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0, description="From next_offset")]


class Arguments(BaseModel):
    # An option that was dropped in silence could leave a fork wider than was asked for.
    model_config = ConfigDict(extra="forbid")


class _Task(Arguments):
    ref: Text | None = Field(None, description="Parent; default: you")
    name: Text | None = None
    mode: Literal["read-only", "ask", "edit", "bypass"] | None = Field(
        None, description="Default and maximum: yours"
    )
    context: Literal["history", "brief", "none"] | None = None
    at: int | None = Field(None, description="Keep the first N turns")
    files: Literal["now", "then"] | None = Field(None, description="then: as after turn `at`")
    lane: list[Text] | None = Field(None, description="Paths to keep to")


class Fork(_Task):
    """Hand a task to a copy of this conversation, in its own git worktree. Then call wait."""

    prompt: Text | None = None
    kind: Literal["fork", "child", "branch"] | None = Field(
        None, description="child and branch share your folder; a child ends with you"
    )
    agent: Text | None = Field(None, description="Default: the parent's")
    model: Text | None = None
    summarize: Text | None = Field(None, description="Agent that writes the brief")
    place: Literal["pane", "window", "session"] | None = None
    split: Literal["horizontal", "vertical"] | None = None
    tied: bool | None = None
    worktree: bool | None = None


class Race(_Task):
    """Give one task to several agents, each in its own worktree."""

    to: list[Text] = Field(min_length=1, max_length=20, description="Each AGENT or AGENT:MODEL")
    prompt: Text


class List(Arguments):
    """List this project's conversations. A name or id is the `ref` of other tools."""

    open_only: bool = False


class Send(Arguments):
    """Send a message to a conversation."""

    ref: Text
    text: Text


class Wait(Arguments):
    """Wait for conversations to end their turns, and get their answers."""

    refs: list[Text] = Field(min_length=1, max_length=20)
    timeout: float | None = Field(None, gt=0, description="Seconds")


class Read(Arguments):
    """Read a conversation's last answer, or its last turns."""

    ref: Text
    turns: Count | None = None
    offset: Offset = 0


class Diff(Arguments):
    """Show a fork's changes, or those of one turn."""

    ref: Text | None = None
    paths: list[Text] | None = None
    turn: Count | None = None
    offset: Offset = 0


class Check(Arguments):
    """Run the project's check in a fork's worktree."""

    ref: Text | None = None
    last: bool = Field(False, description="Only get the last result")


class Log(Arguments):
    """List a conversation's turns with the files that each changed, latest first."""

    ref: Text | None = None
    before: Count | None = Field(None, description="A turn's number")


class Blame(Arguments):
    """Find the turn that wrote a line."""

    path: Text
    line: Count


class Search(Arguments):
    """Search this project's past conversations."""

    words: Text
    agent: Text | None = None
    limit: Count = 10


def parse(kind: type[Arguments], given: dict[str, Any]) -> Arguments:
    meant = {key: value for key, value in given.items() if value is not None and key != _GEMINIS}
    hint = f"It takes: {', '.join(kind.model_fields)}."
    if unknown := [key for key in meant if key not in kind.model_fields]:
        name, tool = one_line(unknown[0], 100), kind.__name__.lower()
        raise UsageError(f"The {tool} tool has no argument `{name}`.", hint)
    try:
        parsed = kind.model_validate(meant)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"`{problem['loc'][0]}`: {problem['msg']}.", hint) from None
    for name, value in parsed:
        if excess := _excess(value, is_message=name in _MESSAGES):
            raise UsageError(f"`{name}` {excess}.", "Correct it, and call the tool again.")
    return parsed


def _excess(value: object, *, is_message: bool = False) -> str | None:
    """These limits are not in the schema, where they would cost tokens in every request."""
    if isinstance(value, list):
        if len(value) > _MOST_ITEMS:
            return f"has more than {_MOST_ITEMS:,} items"
        return next(filter(None, map(_excess, value)), None)
    if isinstance(value, int) and abs(value) > _LARGEST_NUMBER:
        return f"is beyond {_LARGEST_NUMBER:,}"
    if not isinstance(value, str):
        return None
    if len(value) > (longest := _LONGEST_MESSAGE if is_message else _LONGEST_WORD):
        return f"is longer than {longest:,} characters"
    return "holds a NUL" if "\0" in value and not is_message else None


def schema(kind: type[Arguments]) -> dict[str, Any]:
    whole = kind.model_json_schema(schema_generator=_ShortSchema)
    return {key: whole[key] for key in ("type", "properties", "required") if key in whole}


class _ShortSchema(GenerateJsonSchema):
    """Titles, defaults and "or null" would cost tokens, and tell a model nothing."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": "string"}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        """Gemini's API refuses every request that has a tool with `exclusiveMinimum`."""
        return {"type": "number"}
