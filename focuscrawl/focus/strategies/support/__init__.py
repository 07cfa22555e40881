"""What only the classic strategies use."""
