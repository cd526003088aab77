"""What travels between the launcher, the centre and the homes."""
