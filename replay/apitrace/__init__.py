"""Turns apitrace captures into traces. docs/import.md describes what comes from where."""
