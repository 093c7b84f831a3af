"""The parts of `smoke_train.py`. `lockfile.smoke_script` joins those that one lock needs.

The parts run on Python 3.6, and import only each other and the standard library at the top.
They share one namespace once joined, so a top-level name may be defined only once.
"""
