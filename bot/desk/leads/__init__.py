"""What a lead does: review, correct, reassign, declare outages and read the figures."""
