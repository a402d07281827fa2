"""What a project's messages decide, and which decision replaces which."""
