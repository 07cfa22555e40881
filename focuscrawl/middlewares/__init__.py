"""What happens to a request on its way out, and to its result on the way back."""
