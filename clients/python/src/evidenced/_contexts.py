"""Tells what a framework hands a tool from what the model chose. The former may hold keys, and is never recorded.

Classes are known by name, so that no framework has to be imported.
"""

import inspect
import re
import typing

# For each package, the classes of its contexts and the annotations by which it injects an argument.
CONTEXTS = {
    "agents": {"RunContextWrapper"},
    "langchain_core": {"BaseCallbackManager", "BaseRunManager", "InjectedToolArg", "RunnableConfig"},
    "langgraph": {"BaseStore", "InjectedState", "InjectedStore", "Runtime", "ToolRuntime"},
    "pydantic_ai": {"RunContext"},
    "mcp": {"Context"},
    "fastmcp": {"Context"},
}
# The annotations whose values are plain data, and so cannot be told by their class.
INJECTING = re.compile(r"\b(RunnableConfig|Injected(State|Store|ToolArg|ToolCallId))\b")


def is_instance(value: object, package: str, *names: str) -> bool:
    return any(_package(base) == package and base.__name__ in names for base in type(value).__mro__)


def is_context(value: object) -> bool:
    return _is_context_class(type(value))


def injected_parameters(owner: object) -> set[str]:
    """The parameters of a function, or the fields of a class, that are annotated as the framework's to fill."""
    try:
        annotations = typing.get_type_hints(owner, include_extras=True)
    except Exception:
        # An annotation names something that is local, or imported only for type checkers.
        annotations = getattr(owner, "__annotations__", {})
    return {
        name
        for name, annotation in annotations.items()
        if (INJECTING.search(annotation) if isinstance(annotation, str) else _injects(annotation))
    }


def _injects(annotation: object) -> bool:
    if origin := typing.get_origin(annotation):
        return any(_injects(part) for part in (origin, *typing.get_args(annotation)))
    return _is_context_class(annotation if inspect.isclass(annotation) else type(annotation))


def _is_context_class(kind: type) -> bool:
    return any(base.__name__ in CONTEXTS.get(_package(base), ()) for base in kind.__mro__)


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]
