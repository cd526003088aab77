"""What homes learn from their days, and how a day becomes a code."""
