from isopleth.service import cache as module
from isopleth.service.cache import Cache


def filled(**sizes):
    cache = Cache(100)
    for key, size in sizes.items():
        cache.put(key, key, size)
    return cache


def test_the_least_recently_used_go_first():
    cache = filled(a=40, b=40)
    cache.peek("a")
    cache.put("c", "c", 40)
    assert (sorted(cache.listed()), cache.size) == (["a", "c"], 80)


def test_a_large_entry_leaves_the_others_a_quarter_and_gives_way_only_to_another():
    cache = filled(a=10, large=500, b=10, c=10)
    assert sorted(cache.listed()) == ["b", "c", "large"]
    cache.put("next", "next", 60)
    assert sorted(cache.listed()) == ["b", "c", "next"]


def test_an_idle_large_entry_gives_way_to_any(monkeypatch):
    cache = filled(large=90, a=10)
    monkeypatch.setattr(module, "LARGE_IDLE_SECONDS", -1)
    cache.put("b", "b", 10)
    assert sorted(cache.listed()) == ["a", "b"]


def test_a_large_entry_is_evicted_last():
    cache = filled(large=60, a=10, b=10)
    cache.evict(15)
    assert cache.listed() == ["large"]
    cache.evict(1)
    assert cache.size == 0
