import asyncio
from functools import partial

from pargym.adapters.openenv import workers


def test_a_job_does_not_wait_behind_another_kinds_queue(monkeypatch):
    monkeypatch.setattr(workers, "LANE_WIDTH", 1)
    order = []

    async def main():
        pool = workers.Workers()
        kinds = ["crowd"] * 20 + ["loner"]
        await asyncio.gather(*(pool.run(kind, partial(order.append, kind)) for kind in kinds))

    asyncio.run(main())
    assert len(order) == 21
    assert order.index("loner") <= 2
