import copy
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from isopleth.algorithms.core.cached import cached_property


class Model:
    def __init__(self, gate=None):
        self.gate, self.loads = gate, 0

    @cached_property
    def tree(self):
        self.loads += 1
        if self.gate:
            began, may_end = self.gate
            began.set()
            assert may_end.wait(60)
        return "tree"


def test_a_slow_load_happens_once_and_holds_up_no_other_object():
    began, may_end = Event(), Event()
    slow, quick = Model((began, may_end)), Model()
    with ThreadPoolExecutor(4) as pool:
        askers = [pool.submit(lambda: slow.tree) for _ in range(4)]
        began.wait()
        assert quick.tree == "tree"
        may_end.set()
    assert ([asker.result() for asker in askers], slow.loads) == (["tree"] * 4, 1)
    assert copy.deepcopy(quick).tree == "tree"
