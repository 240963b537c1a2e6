"""The counts behind the modelled Arm cycles."""

from collections import Counter

from bench.arm.counting import Block, join_pieces

ADD, NOP, BRANCH = (word.to_bytes(4, "little") for word in (0x91002063, 0xD503201F, 0x54FFF8C8))


def test_a_loop_that_crosses_a_page_is_one_block():
    head, middle, tail = Block(ADD + NOP, "f"), Block(ADD, "f"), Block(ADD + BRANCH, "f")
    # Three more executions of the tail come from a jump to it.
    joined = join_pieces(Counter({(4100, tail): 103, (4088, head): 100, (4096, middle): 100}))
    assert joined == {Block(head.code + middle.code + tail.code, "f"): 100, tail: 3}


def test_a_block_that_branches_at_the_end_of_a_page_stays_apart():
    first, second = Block(ADD + BRANCH, "f"), Block(NOP + BRANCH, "f")
    assert join_pieces(Counter({(4088, first): 100, (4096, second): 1})) == {first: 100, second: 1}
