"""Memoisation of what is found in a lesson's photo: the wizard asks again at every tap."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from companion.storage.lessons import Lesson

P = ParamSpec("P")
T = TypeVar("T")


def per_photo(
    most: int, *others: str
) -> Callable[[Callable[Concatenate[Lesson, str, P], T]], Callable[Concatenate[Lesson, str, P], T]]:
    """Keeps the last so many results, until that photo or one of the `others` changes. Errors are not kept."""

    def decorate(find: Callable[Concatenate[Lesson, str, P], T]) -> Callable[Concatenate[Lesson, str, P], T]:
        kept: OrderedDict[Hashable, T] = OrderedDict()
        lock = threading.Lock()

        @wraps(find)
        def remembered(lesson: Lesson, name: str, /, *more: P.args, **named: P.kwargs) -> T:
            key = name, *(lesson.fingerprint(photo) for photo in (name, *others)), more, *named.items()
            with lock:
                if key not in kept:
                    kept[key] = find(lesson, name, *more, **named)
                kept.move_to_end(key)
                if len(kept) > most:
                    kept.popitem(last=False)
                return kept[key]

        return remembered

    return decorate
