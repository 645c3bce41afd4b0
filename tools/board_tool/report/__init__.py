"""The `report` command: one HTML page, or JUnit XML."""
