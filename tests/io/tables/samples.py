import io
import re
import shlex

import pandas as pd

from solverred.io.tables.reading import read_table


def read(content, **options):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def values(table):
    """The columns as plain lists, with None for what is missing."""
    return {name: [None if pd.isna(value) else value for value in column] for name, column in table.frame.items()}


def with_first_column(cells, heading="a"):
    return f"{heading},b,d\n" + "".join(f"{cell},{row % 2},{'xy'[row % 2]}\n" for row, cell in enumerate(cells))


def remedies(message):
    """Each parenthesis of a message that holds a flag, split as a shell would split it."""
    return [shlex.split(words) for words in re.findall(r"\((--(?:'[^']*'|\"'\"|[^'()])+)\)", str(message))]
