"""Measurements that a team can repeat: recall quality, replies and speed."""
