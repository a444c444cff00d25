"""Joining two streams whose messages share their stamps."""

from nvm_perception.ros.messages import Message, nanoseconds_of

_WAITING = 16


class Pairing:
    def __init__(self) -> None:
        self._waiting: tuple[dict[int, Message], dict[int, Message]] = ({}, {})

    def add(self, side: int, message: Message) -> tuple[Message, Message] | None:
        """Take a message of stream 0 or 1. Returns the pair, in that order, once it is whole."""
        stamp, own = nanoseconds_of(message), self._waiting[side]
        partner = self._waiting[1 - side].pop(stamp, None)
        if partner is not None:
            return (partner, message) if side else (message, partner)
        own[stamp] = message
        if len(own) > _WAITING:
            del own[next(iter(own))]
        return None
