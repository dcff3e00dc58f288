"""Files in and out: tables, clause files and saved reducers."""
