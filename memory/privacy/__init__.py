"""Masking what must not be stored or shared, and exporting or erasing a customer."""
