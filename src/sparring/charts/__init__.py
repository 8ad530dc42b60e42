"""Charts, boards and the report page."""
