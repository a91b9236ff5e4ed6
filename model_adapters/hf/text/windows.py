"""Cut a text that is too long for one pass into overlapping windows."""

from dataclasses import dataclass

from .encoding import Target


@dataclass(frozen=True)
class Windows:
    """Windows of `size` tokens, each `stride` tokens after the last. All begin with the text's `opening` tokens."""

    size: int
    stride: int
    opening: int
    looks_ahead: bool
    """True for a masked model, which scores the middle of a window. A causal one scores its end."""

    def cut(self, target: Target) -> tuple[list[Target], int]:
        """Windows that score each of the target's tokens once, in order, and how many context tokens none holds."""
        if len(target.ids) <= self.size:
            return [target], 0
        head, tail = target.ids[: self.opening], target.ids[target.stop :]
        room = self.size - len(head) - len(tail)
        ahead = (room - self.stride) // 2 if self.looks_ahead else 0
        length = target.stop - target.start
        # A text that fits by itself stays whole, and only its context is cut.
        context = room - length if length <= room else room - self.stride - ahead
        begin = max(self.opening, target.start - context)
        lost = begin - self.opening

        windows = []
        start = target.start
        while start < target.stop:
            end = min(begin + room, target.stop)
            stop = end if end == target.stop else end - ahead
            shift = begin - self.opening
            hidden_until = target.hidden_until[start - target.start : stop - target.start]
            hidden_until = tuple(min(position, end) - shift for position in hidden_until)
            windows.append(Target(head + target.ids[begin:end] + tail, start - shift, stop - shift, hidden_until))
            start = stop
            begin += self.stride
        return windows, lost
