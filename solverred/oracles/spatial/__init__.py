"""The oracle for criteria that rest on order or distance, or on missing cells that match anything."""
