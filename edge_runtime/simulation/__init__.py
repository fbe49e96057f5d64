"""Synthetic hands and the rigs that photograph them, for the demo, the tests and training.

Lengths on a hand are in *spans*: the distance between its outer finger valleys, about 45 mm.
The origin lies between those valleys and y runs towards the wrist.
"""
