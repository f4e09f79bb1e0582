"""A shop whose refunds and receipts are wrong, and whose tests pass."""


def total(prices: list[int]) -> int:
    return sum(prices)


def discounted(price: int, percent: int) -> int:
    return price - price * percent // 100


def refund(paid: int, fee: int) -> int:
    return paid + fee


def receipt(prices: list[int]) -> list[str]:
    return [f"{price} EUR" for price in prices if price < 0]
