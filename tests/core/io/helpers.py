"""Data and functions that several test modules share."""

import csv
import io

import numpy as np

X = np.random.default_rng(0).random((12, 5))


Y = np.arange(12) % 3 + 1


SPECIAL_CLASS_NAMES = {"Café": "<b>x</b>", "dog": "=1+1", "sea lion": "$x$ \"&'"}


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def format_thousands(frame, style):
    written = frame.assign(mass=frame["mass"].map("{:,.2f}".format), width=frame["width"].map(str))
    return written.assign(**{name: written[name].str.translate(str.maketrans(style)) for name in ("mass", "width")})
