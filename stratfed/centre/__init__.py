"""What the centre computes from reports, needs and labels."""
