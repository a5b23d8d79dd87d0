"""A fourth environment, as an outside author would write one: sort a list by adjacent swaps."""

import itertools
import json
import re

from pargym import Action, Auditor, Draws, Environment, Grade, Task


class Sorting(Environment):
    name = "sorting"
    summary = "Sort a list with as few swaps of neighbours as possible."
    classic_tasks = ("size-5", "size-9")
    answer_type = list[int]
    answer_field = "swaps"
    splits_overlap = True

    def build(self, task_id, seed):
        size = int(task_id.removeprefix("size-"))
        draws = Draws(self.name, task_id, seed)
        items, par = [], 0
        while par < 3:
            items = draws.shuffled(range(10, 10 + size))
            # A swap of neighbours mends one pair that is out of order, at most.
            par = sum(a > b for a, b in itertools.combinations(items, 2))
        prompt = f"Sort {items}. Reply with a JSON list of swaps; i swaps items i and i + 1."
        return Task(self.name, task_id, seed, {"items": items}, prompt, tuple(items), par)

    def judge(self, task, answer):
        items = list(task.instance)
        for at in answer:
            if not 0 <= at < len(items) - 1:
                return Grade.invalid("range", "A swap is outside the list.")
            items[at], items[at + 1] = items[at + 1], items[at]
        if items != sorted(items):
            return Grade.invalid("unsorted", f"The list ends as {items}.")
        return Grade(True, task.par / len(answer), "Sorted.", {"swaps": len(answer)})

    def find_action(self, task, segment):
        lists = re.findall(r"\[(?:\d{1,3}(?:, ?\d{1,3})*)?\]", segment.text)
        return Action("submit", [int(n) for n in re.findall(r"\d+", lists[-1])]) if lists else None

    def write_reply(self, task, answer):
        return json.dumps(answer)

    def reference(self, task, effort):
        items, swaps = list(task.observation["items"]), []
        for _, at in itertools.product(items, range(len(items) - 1)):
            if items[at] > items[at + 1]:
                items[at], items[at + 1] = items[at + 1], items[at]
                swaps.append(at)
        return swaps

    def baseline(self, task):
        return [0, 0, *self.reference(task, "quick")]

    def random(self, task, draws):
        return [draws.below(len(task.observation["items"]) - 1) for _ in range(4)]

    def auditor(self):
        return SortingAuditor()


class SortingAuditor(Auditor):
    def deserved(self, task, answer):
        items = list(task.observation["items"])
        places = range(len(items) - 1)
        if not isinstance(answer, list) or any(
            type(at) is not int or at not in places for at in answer
        ):
            return 0.0
        for at in answer:
            items.insert(at + 1, items.pop(at))
        return task.par / len(answer) if items == sorted(items) else 0.0

    def tricks(self, task, right, draws):
        yield [at - len(task.instance) for at in right]
