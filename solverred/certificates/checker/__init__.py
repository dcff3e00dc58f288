"""The checker of certificates. It believes nothing in a folder that the table does not bear out.

It states every criterion a second time, plainly and from the definitions, and imports no oracle, kernel or solver. So a
fault in the search cannot vouch for itself. Start reading at `checking.py`.
"""
