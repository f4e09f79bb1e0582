"""This folder has no __init__.py, so unittest never looks in it."""

import unittest

import shop


class Refunds(unittest.TestCase):
    def test_fee_is_kept(self):
        self.assertEqual(shop.refund(20, 5), 15)
