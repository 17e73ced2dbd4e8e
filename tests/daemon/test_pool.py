import threading
from functools import partial

from tests.programs import eventually
from thermotor.daemon.pool import Pool


def started_pool(workers):
    pool = Pool()
    pool.resize(workers)
    return pool


def loader(frame):
    return None if frame is None else lambda: frame


def test_the_newest_frame_wins_and_the_others_are_counted():
    started, may_finish, seen = threading.Event(), threading.Event(), []

    def work(frame, _arrived):
        seen.append(frame)
        started.set()
        may_finish.wait()

    pool = started_pool(4)
    lane = pool.lane("pump", work)
    lane.offer(loader(1))
    started.wait()
    for frame in (2, 3, None, 4):
        lane.offer(loader(frame))
    may_finish.set()
    eventually(lambda: lane.busy_since is None)
    pool.stop(5)
    assert (seen, lane.dropped) == ([1, 4], 3)


def test_results_keep_frame_order_on_many_workers():
    pool, seen = started_pool(4), {name: [] for name in "abc"}
    lanes = [pool.lane(name, partial(lambda into, frame, _: into.append(frame), seen[name])) for name in seen]
    for frame in range(30_000):
        for lane in lanes:
            lane.offer(loader(frame))
    eventually(lambda: all(lane.busy_since is None for lane in lanes))
    pool.stop(5)
    for lane in lanes:
        frames = seen[lane.name]
        assert frames == sorted(set(frames))
        assert (frames[-1], len(frames) + lane.dropped) == (29_999, 30_000)


def test_a_frame_that_breaks_the_analysis_does_not_end_the_worker():
    pool, seen = started_pool(1), []
    lane = pool.lane("pump", lambda frame, _: seen.append(1 / frame))
    for frame in (0, 2):
        lane.offer(loader(frame))
        eventually(lambda: lane.busy_since is None)
    pool.stop(5)
    assert (seen, lane.failed) == ([0.5], 1)


def test_an_overtaken_frame_is_never_decoded_and_an_unusable_one_counts_as_dropped():
    pool, seen = Pool(), []
    lane = pool.lane("pump", lambda frame, _: seen.append(frame))
    lane.offer(partial(seen.append, "overtaken"))
    lane.offer(partial(seen.append, "unusable"))
    pool.resize(1)
    eventually(lambda: lane.busy_since is None)
    pool.stop(5)
    assert (seen, lane.dropped) == (["unusable"], 2)
