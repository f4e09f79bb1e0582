import os
import sys
import unittest

import shop


class Prices(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([2, 3]), 5)

    def test_discount(self):
        self.assertEqual(shop.discounted(200, 10), 180)

    def test_receipt(self):
        for line in shop.receipt([2, 3]):
            self.assertIn("EUR", line)

    @unittest.skipUnless(os.environ.get("SHOP_PRICES"), "SHOP_PRICES is not set")
    def test_price_list(self):
        prices = [int(price) for price in os.environ["SHOP_PRICES"].split()]
        self.assertGreater(shop.total(prices), 0)

    @unittest.skipUnless(sys.platform == "win32", "the till runs on Windows")
    def test_till(self):
        self.assertEqual(os.sep, "\\")
