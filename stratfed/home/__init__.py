"""What a home computes from its own days."""
