"""Table files: a reader per format, and one writer. This module loads no library, since the command's help needs it."""

FORMATS = ("text", "excel", "parquet", "matlab", "arff", "keel", "rses", "rseslib", "isf", "lers", "libsvm")
