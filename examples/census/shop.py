"""A shop whose refunds are wrong, and whose tests pass."""


def total(prices: list[int]) -> int:
    return sum(prices)


def refund(paid: int, fee: int) -> int:
    return paid + fee
