"""App Home and the modals of the lead's desk."""
